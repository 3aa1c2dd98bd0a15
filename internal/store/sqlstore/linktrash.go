package sqlstore

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"hop/internal/change"
	"hop/internal/job"
	"hop/internal/link"
	"hop/internal/store/sqldb"
)

// MoveToTrash implements link.TrashStore.
func (s *Links) MoveToTrash(ctx context.Context, trashed link.Trashed, erased *link.Link, entry change.Change) error {
	return s.replace(ctx, &replacement{old: trashed.Link, edited: erased, entry: entry, trashed: &trashed})
}

// updateTrash keeps the copy that a deletion brings, or drops that of a link which is live again.
func updateTrash(ctx context.Context, tx *sqldb.Tx, edit *replacement) error {
	old := edit.old
	if old.Deleted && !edit.edited.Deleted {
		return tx.Queue(ctx, "DELETE FROM trash WHERE id = $1", int64(old.ID))
	}
	if edit.trashed == nil {
		return nil
	}
	extras, err := old.EncodeExtras()
	if err != nil {
		return err
	}
	return tx.Queue(ctx, "INSERT INTO trash ("+trashColumns+") VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
		int64(old.ID), old.Account, old.Domain, old.Code, old.URL, extras,
		sqldb.Millis(edit.trashed.DeletedAt), edit.trashed.ByOperator)
}

const (
	trashColumns = "id, account_id, domain_id, code, url, extras, deleted_at, by_operator"
	trashSelect  = "SELECT " + trashColumns + " FROM trash "
)

func scanTrashed(rows *sql.Rows) (*link.Trashed, error) {
	l := new(link.Link)
	trashed := &link.Trashed{Link: l}
	var extras string
	var deletedAt int64
	err := rows.Scan(&l.ID, &l.Account, &l.Domain, &l.Code, &l.URL, &extras, &deletedAt, &trashed.ByOperator)
	if err != nil {
		return nil, err
	}
	trashed.DeletedAt = sqldb.Time(deletedAt)
	if err := l.DecodeExtras(extras); err != nil {
		return nil, job.DamagedError("link", fmt.Sprint("the deleted link ", l.ID), err)
	}
	return trashed, nil
}

// Trashed implements link.TrashStore.
func (s *Links) Trashed(ctx context.Context, id uint64) (*link.Trashed, error) {
	found, err := sqldb.All(ctx, s.db.Conn, scanTrashed, trashSelect+"WHERE id = $1", int64(id))
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// Trash implements link.TrashStore. It leaves out damaged links.
func (s *Links) Trash(ctx context.Context, account int64, since time.Time, skip, limit int) ([]*link.Trashed, error) {
	scope := s.db.ScopeOf(account, "$4")
	query := trashSelect + "WHERE deleted_at >= $1 AND " + scope.Condition +
		scope.Descending("deleted_at") + ", id DESC LIMIT $2 OFFSET $3"
	found, err := sqldb.All(ctx, scope.Conn, scanTrashed, query, sqldb.Millis(since), limit, skip, account)
	return found, job.IgnoreDamage(err)
}

// EmptyTrash implements link.TrashStore. It takes several writes, so that others wait little.
func (s *Links) EmptyTrash(ctx context.Context, before time.Time) error {
	const statement = "DELETE FROM trash WHERE id IN (SELECT id FROM trash WHERE deleted_at < $1 LIMIT 1000)"
	if err := s.db.WriteUntilDone(ctx, statement, sqldb.Millis(before)); err != nil {
		return fmt.Errorf("emptying the trash: %w", err)
	}
	return nil
}
