package sqldb

import (
	"context"
	"fmt"

	"hop/internal/link"
)

// partitionSize is the number of ids in a partition of links or runs. It is
// large because PostgreSQL locks every partition to run a prepared lookup.
const partitionSize = 1 << 28

// noPartition is in place of a partition's number until one is known to exist.
const noPartition = -1

// PartitionEnd returns the first id beyond the partition of links that holds an id.
func PartitionEnd(id int64) int64 { return (id/partitionSize + 1) * partitionSize }

// AllLinks is the table that has every link.
const AllLinks = "links"

// LinksTable names the table to ask for the links with ids from first to last, which are among the newest. If it
// can it names their partition, since a query on all links costs PostgreSQL something for each partition.
func (db *DB) LinksTable(first, last uint64) string {
	return db.linksTable(db.partition.Load(), first, last)
}

// LinksTable is DB.LinksTable within a write.
func (tx *Tx) LinksTable(first, last uint64) string { return tx.linksTable(tx.partition, first, last) }

// linksTable takes the number of a partition that is known to exist.
func (c Conn) linksTable(partition int64, first, last uint64) string {
	isInOne := int64(first/partitionSize) == partition && int64(last/partitionSize) == partition
	if c.Postgres() && isInOne {
		return partitionName("links", partition)
	}
	return AllLinks
}

func partitionName(table string, number int64) string { return fmt.Sprintf("%s_%d", table, number) }

// MakeRoom creates, on PostgreSQL, the partitions that hold the links and runs
// with ids from first to last. It is for a Write; TakeIDs calls it itself.
func (tx *Tx) MakeRoom(ctx context.Context, first, last uint64) error {
	if !tx.Postgres() {
		return nil
	}
	for number := int64(first / partitionSize); number <= int64(last/partitionSize); number++ {
		if number == tx.partition {
			continue
		}
		if err := tx.makePartition(ctx, "links", number, partitionSize); err != nil {
			return err
		}
		if err := tx.makePartition(ctx, "runs", number, partitionSize/link.RunSize); err != nil {
			return err
		}
		tx.partition = number
	}
	return nil
}

// makePartition creates and then attaches, since PARTITION OF would lock out
// every redirect until the longest running export or load had finished.
func (tx *Tx) makePartition(ctx context.Context, table string, number, size int64) error {
	name := partitionName(table, number)
	var exists bool
	if _, err := tx.One(ctx, []any{&exists}, "SELECT to_regclass($1) IS NOT NULL", name); err != nil {
		return fmt.Errorf("looking for the partition %s: %w", name, err)
	}
	if exists {
		return nil
	}
	const create = `CREATE TABLE %[2]s (LIKE %[1]s INCLUDING DEFAULTS INCLUDING STORAGE INCLUDING CONSTRAINTS);
		ALTER TABLE %[1]s ATTACH PARTITION %[2]s FOR VALUES FROM (%[3]d) TO (%[4]d)`
	if _, err := tx.Exec(ctx, fmt.Sprintf(create, table, name, number*size, (number+1)*size)); err != nil {
		return fmt.Errorf("creating the partition %s: %w", name, err)
	}
	if _, err := tx.Exec(ctx, hideFromWebRoles(name)); err != nil {
		return fmt.Errorf("keeping the partition %s from a web API's roles: %w", name, err)
	}
	return nil
}
