package campaign

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"

	"hop/internal/job"
)

// The index of people finds a person's recipients without reading any campaign.
//
// A large part is split into 4,096 blocks by the first bits of its people's keys, which
// costs ten bytes a recipient. A small part has a block for each recipient, under the
// whole key. So a look-up asks for two buckets, and gets a block of each large part in
// the account and, of the small parts, only the person's own entries.
//
// Phone numbers that were checked are in the index in the same way, in blocks of their own.
const (
	bucketBits     = 12
	largePartFrom  = 1 << bucketBits // recipients
	bytesPerPerson = 10              // in a large part, about
	// firstPhoneBucket is where a large part's 4,096 blocks of phone numbers start.
	firstPhoneBucket = 1 << bucketBits
)

// coarseBucket is where a large part has the person.
func (k PersonKey) coarseBucket() int64 { return int64(k >> (64 - bucketBits)) }

// exactBucket is where a small part has the person.
func (k PersonKey) exactBucket() int64 { return int64(k) }

// IndexEntry says that a recipient is a person.
type IndexEntry struct {
	Person    PersonKey
	Recipient uint64
}

// IndexBlock is a stored piece of the index of people. Its Bucket and First tell it from the campaign's others.
type IndexBlock struct {
	Account  int64
	Campaign int64
	Bucket   int64
	// OfPhones says that its entries have a PhoneKey in place of the person's. It is set only for saving.
	OfPhones bool
	// First is an id that no recipient in the block is below.
	First uint64
	// Data has for each entry the person's key, in eight bytes, and a uvarint of how far the recipient's
	// id is past that of the entry before, or past First. See block.go for what surrounds it.
	Data []byte
}

// IndexQuery selects blocks of people, not of phone numbers, from an account's published parts.
type IndexQuery struct {
	Account int64
	// Campaign is 0 for all of them, which needs Buckets.
	Campaign int64
	// Buckets is nil for all of them.
	Buckets []int64
}

// Encode gives the block these entries, which must be in the order of their recipients.
func (b *IndexBlock) Encode(entries []IndexEntry) {
	data := newBlock(len(entries) * bytesPerPerson)
	previous := b.First
	for _, entry := range entries {
		data = binary.LittleEndian.AppendUint64(data, uint64(entry.Person))
		data = binary.AppendUvarint(data, entry.Recipient-previous)
		previous = entry.Recipient
	}
	b.Data = sealBlock(data)
}

// AppendEntries undoes Encode, or fails with job.ErrDamaged.
func (b *IndexBlock) AppendEntries(entries []IndexEntry) ([]IndexEntry, error) {
	const keySize = 8
	content, err := blockContent(b.Data)
	recipient := b.First
	for err == nil && len(content) > 0 {
		distance, size := binary.Uvarint(content[min(keySize, len(content)):])
		if size <= 0 {
			err = errors.New("an entry is cut short")
			break
		}
		recipient += distance
		entries = append(entries, IndexEntry{Person: PersonKey(binary.LittleEndian.Uint64(content)), Recipient: recipient})
		content = content[keySize+size:]
	}
	if err != nil {
		return nil, job.DamagedError("campaign", fmt.Sprint("the index of people of campaign ", b.Campaign), err)
	}
	return entries, nil
}

// EntriesOf returns the block's entries for any of a few people, or fails with job.ErrDamaged.
func (b *IndexBlock) EntriesOf(people []PersonKey) ([]IndexEntry, error) {
	// Most blocks have none of them, and looking for the keys' bytes is far quicker than decoding.
	content, err := blockContent(b.Data)
	isInContent := func(person PersonKey) bool {
		return bytes.Contains(content, binary.LittleEndian.AppendUint64(nil, uint64(person)))
	}
	if err == nil && !slices.ContainsFunc(people, isInContent) {
		return nil, nil
	}
	entries, err := b.AppendEntries(nil)
	return slices.DeleteFunc(entries, func(entry IndexEntry) bool { return !slices.Contains(people, entry.Person) }), err
}

// FindPeople visits the recipients who are any of these people, in no order: those of one of the
// account's campaigns, or of all for campaign 0. It does not see parts that are not Indexed.
func FindPeople(
	ctx context.Context, store RecipientReader, account, campaign int64, people []PersonKey,
	visit func(campaign int64, entry IndexEntry),
) error {
	if len(people) == 0 {
		return nil
	}
	q := IndexQuery{Account: account, Campaign: campaign}
	wanted := make(map[PersonKey]bool, len(people))
	for _, person := range people {
		wanted[person] = true
		q.Buckets = append(q.Buckets, person.coarseBucket(), person.exactBucket())
	}
	var entries []IndexEntry
	err := store.EachIndexBlock(ctx, q, func(block *IndexBlock) (err error) {
		entries, err = block.AppendEntries(entries[:0])
		for _, entry := range entries {
			if wanted[entry.Person] {
				visit(block.Campaign, entry)
			}
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("reading the index of people: %w", err)
	}
	return nil
}

// saveIndex adds a part's recipients to the index.
func saveIndex(ctx context.Context, store LoadStore, c *Campaign, part *Part, load *Load) error {
	batch := batcher[IndexBlock]{save: func(blocks []IndexBlock) error {
		if err := store.SaveIndexBlocks(ctx, part, blocks); err != nil {
			return fmt.Errorf("saving the index of people: %w", err)
		}
		return nil
	}}
	for _, blocks := range []iter.Seq[IndexBlock]{indexBlocks(c, part, load.People), indexBlocks(c, part, load.Phones)} {
		for block := range blocks {
			if err := batch.add(block, len(block.Data)); err != nil {
				return err
			}
		}
	}
	return batch.flush()
}

// indexKey is what the index can be asked for.
type indexKey interface{ PersonKey | PhoneKey }

func isPhoneKey[Key indexKey](key Key) bool {
	_, ok := any(key).(PhoneKey)
	return ok
}

// indexBlocks yields the blocks for a part's recipients, given a key for each.
func indexBlocks[Key indexKey](c *Campaign, part *Part, keys []Key) iter.Seq[IndexBlock] {
	entries := indexEntries(c, part, keys)
	return func(yield func(IndexBlock) bool) {
		if len(keys) < largePartFrom {
			for entry := range entries {
				if !yield(singleIndexBlock(c.Account, part.Campaign, Key(entry.Person), entry.Recipient)) {
					return
				}
			}
			return
		}
		for bucket, inBucket := range byBucket(entries) {
			if len(inBucket) == 0 {
				continue
			}
			block := IndexBlock{Account: c.Account, Campaign: part.Campaign, Bucket: int64(bucket), First: part.Ranges[0].First}
			if isPhoneKey(keys[0]) {
				block.OfPhones = true
				block.Bucket += firstPhoneBucket
			}
			block.Encode(inBucket)
			if !yield(block) {
				return
			}
		}
	}
}

// singleIndexBlock returns the block for one recipient of a small part.
func singleIndexBlock[Key indexKey](account, campaign int64, key Key, recipient uint64) IndexBlock {
	block := IndexBlock{
		Account: account, Campaign: campaign, Bucket: PersonKey(key).exactBucket(), OfPhones: isPhoneKey(key),
		First: recipient,
	}
	block.Encode([]IndexEntry{{Person: PersonKey(key), Recipient: recipient}})
	return block
}

// indexEntries pairs the keys of a part's recipients with their ids, leaving out those who have none.
func indexEntries[Key indexKey](c *Campaign, part *Part, keys []Key) iter.Seq[IndexEntry] {
	return func(yield func(IndexEntry) bool) {
		rest := keys
		for _, ids := range part.Ranges {
			for id := ids.First; id < ids.First+ids.Count && len(rest) > 0; id += c.IDsPerRecipient() {
				key := rest[0]
				rest = rest[1:]
				if key != 0 && !yield(IndexEntry{Person: PersonKey(key), Recipient: id}) {
					return
				}
			}
		}
	}
}

// byBucket sorts entries into their coarse buckets, and keeps their order within each.
func byBucket(entries iter.Seq[IndexEntry]) [][]IndexEntry {
	sizes := make([]int, 1<<bucketBits)
	for entry := range entries {
		sizes[entry.Person.coarseBucket()]++
	}
	buckets := make([][]IndexEntry, len(sizes))
	for bucket, size := range sizes {
		buckets[bucket] = make([]IndexEntry, 0, size)
	}
	for entry := range entries {
		bucket := entry.Person.coarseBucket()
		buckets[bucket] = append(buckets[bucket], entry)
	}
	return buckets
}
