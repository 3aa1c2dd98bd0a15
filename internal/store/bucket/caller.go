package bucket

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"hop/internal/fault"
)

const (
	managerCalls = 32
	callTimeout  = 10 * time.Second
)

// caller makes a driver's calls: only so many at once, each with a deadline.
// Every failure but ErrExists and ErrAbsent becomes fault.Unavailable.
type caller struct {
	driver Driver
	slots  chan struct{}
	calls  *prometheus.CounterVec
}

func newCaller(d Driver, slots int, calls *prometheus.CounterVec) *caller {
	return &caller{d, make(chan struct{}, slots), calls}
}

func newCallCounter(metrics prometheus.Registerer) *prometheus.CounterVec {
	return promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
		Name: "hop_bucket_calls_total", Help: "Calls to the bucket or DynamoDB table.",
	}, []string{"call", "outcome"})
}

func (c *caller) do(ctx context.Context, name string, call func(context.Context) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	select {
	case c.slots <- struct{}{}:
		err = call(ctx)
		<-c.slots
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err == nil || errors.Is(err, ErrExists) || errors.Is(err, ErrAbsent) {
		c.calls.WithLabelValues(name, "answered").Inc()
		return err
	}
	c.calls.WithLabelValues(name, "failed").Inc()
	return unavailable(err)
}

func unavailable(cause error) error {
	return fault.Unavailable.Errorf("the store failed or refused; try again").Because(cause)
}

func (c *caller) create(ctx context.Context, o Object) error {
	return c.do(ctx, "create", func(ctx context.Context) error { return c.driver.Create(ctx, o) })
}

func (c *caller) read(ctx context.Context, name string) (o Object, err error) {
	err = c.do(ctx, "read", func(ctx context.Context) error { o, err = c.driver.Read(ctx, name); return err })
	return o, err
}

func (c *caller) list(ctx context.Context, after string, limit int) (names []string, more bool, err error) {
	err = c.do(ctx, "list", func(ctx context.Context) error { names, more, err = c.driver.List(ctx, after, limit); return err })
	return names, more, err
}

// claim creates the object unless its name is in use, and returns whichever
// object has the name. A create whose reply was lost meets itself when it is
// retried, so only the object's content can say whose it is.
func (c *caller) claim(ctx context.Context, o Object) (Object, error) {
	if err := c.create(ctx, o); !errors.Is(err, ErrExists) {
		return o, err
	}
	holder, err := c.read(ctx, o.Name)
	if errors.Is(err, ErrAbsent) {
		err = unavailable(errors.New("the service refused to create " + o.Name + ", yet has no such object"))
	}
	return holder, err
}
