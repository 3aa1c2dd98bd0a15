package order

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/dchest/siphash"

	"hop/internal/campaign"
	"hop/internal/fault"
	"hop/internal/hashindex"
)

// batch is the orders of one file or call, each id once. Its rows hold no pointers, since there may be millions.
type batch struct {
	rows  []row
	names []byte
	byID  *hashindex.Index // numbers the rows

	// keepsKnown leaves a stored order as it is, where otherwise a row with its id would replace it.
	keepsKnown bool

	people campaign.PersonHasher
	k0, k1 uint64 // for the keys of ids
}

type row struct {
	Figures
	idKey   uint64
	namesAt int
}

func (s *Service) newBatch(account int64) *batch {
	codec := s.Campaigns.Codec()
	secret := codec.Secret(fmt.Sprint("orders of account ", account))
	return &batch{
		byID:   hashindex.New(0),
		people: campaign.HasherOf(codec, s.Directory, account),
		k0:     binary.LittleEndian.Uint64(secret),
		k1:     binary.LittleEndian.Uint64(secret[8:]),
	}
}

func (b *batch) namesOf(r *row) names { return names(b.names[r.namesAt:]).first() }

// asBytes lends out a text for hashing.
func asBytes(text string) []byte {
	return unsafe.Slice(unsafe.StringData(text), len(text)) //nolint:gosec // It is only read.
}

// find returns the number of the row with an id, or -1 and the key that byID is to have for it.
// That is the id's own unless another id has the same.
func (b *batch) find(id []byte, idKey uint64) (number int, free uint64) {
	for key := idKey; ; key++ {
		number, found := b.byID.Find(key)
		if !found {
			return -1, key
		}
		if string(b.namesOf(&b.rows[number]).id()) == string(id) {
			return number, 0
		}
	}
}

func (b *batch) keyOf(id []byte) uint64 { return siphash.Hash(b.k0, b.k1, id) }

// numberOf returns the number of the row with an id, or -1.
func (b *batch) numberOf(id []byte) int {
	number, _ := b.find(id, b.keyOf(id))
	return number
}

// put adds an order, whose Person it fills in. If the batch had the id, it returns what it has replaced.
func (b *batch) put(id, ref string, f Figures) (number int, replaced *Figures) {
	r := row{Figures: f, idKey: b.keyOf(asBytes(id)), namesAt: len(b.names)}
	r.Person = b.people.Key(asBytes(ref))
	if ref == "" {
		r.Person = campaign.PersonKey(r.idKey) // It is nobody's, and spreads guests over the shards.
	}
	b.names = appendNames(b.names, id, ref)
	number, free := b.find(asBytes(id), r.idKey)
	if number >= 0 {
		replaced = new(b.rows[number].Figures)
		b.rows[number] = r
		return number, replaced
	}
	b.byID.Add(free)
	if len(b.rows) == cap(b.rows) {
		b.rows = slices.Grow(b.rows, len(b.rows)) // Doubling leaves less garbage than append.
	}
	b.rows = append(b.rows, r)
	return len(b.rows) - 1, nil
}

// join appends the rows of another batch of the account, unless the two have an id in common.
func (b *batch) join(other *batch) (joined bool) {
	for i := range other.rows {
		if b.numberOf(other.namesOf(&other.rows[i]).id()) >= 0 {
			return false
		}
	}
	for i := range other.rows {
		n := other.namesOf(&other.rows[i])
		b.put(string(n.id()), string(n.ref()), other.rows[i].Figures)
	}
	return true
}

// maxName bounds an id, in bytes, as references are bounded.
const maxName = 255

// checkName refuses what cannot be an id or a reference. what names it.
func checkName(what, text string) error {
	problem := campaign.RefProblem(text)
	if len(text) > maxName {
		problem = fmt.Sprintf("is longer than %d bytes", maxName)
	}
	if !utf8.ValidString(text) || strings.IndexByte(text, 0) >= 0 {
		problem = "is not UTF-8 text"
	}
	if problem != "" {
		return fault.Invalid.Errorf("%s %s", what, problem)
	}
	return nil
}
