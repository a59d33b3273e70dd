package recipe

import (
	"context"
	"errors"
	"fmt"

	"github.com/gozk/gozk/internal/client"
	"github.com/gozk/gozk/internal/timing"
	"github.com/gozk/gozk/internal/wire"
)

// itemPrefix is that of Curator's SimpleDistributedQueue.
const itemPrefix = "qn-"

// Put adds an item to the queue at dir and returns its path. It never sends the item twice,
// so a lost connection can make it fail with client.ErrOutcomeUnknown.
func (p Participant) Put(ctx context.Context, dir string, data []byte) (string, error) {
	request := client.CreateOptions{Mode: wire.PersistentSequential}.Request(wire.Join(dir, itemPrefix), data)
	item, err := p.create(ctx, request)
	if err != nil {
		return "", err
	}
	if err := checkCounter(request.Path, item.Path); err != nil {
		return "", errors.Join(err, p.remove(item.Path))
	}
	return item.Path, nil
}

// Take removes the oldest item from the queue at dir, waiting for one if need be.
func (p Participant) Take(ctx context.Context, dir string) (Node, error) {
	a := p.newAlarm()
	defer a.close()
	var watching *alarm // only once the queue has been seen empty
	for {
		names, err := p.children(ctx, watching, dir)
		if err != nil {
			return Node{}, err
		}
		items := inLine(names, func(prefix string) bool { return prefix == itemPrefix })
		for _, name := range items {
			item, err := p.claim(ctx, dir, name)
			if !errors.Is(err, wire.ErrNoNode) { // or another taker was quicker
				return item, err
			}
		}
		if len(items) == 0 && watching != nil {
			if err := a.wait(ctx, dir); err != nil {
				return Node{}, err
			}
		}
		watching = a
	}
}

// claim reads an item and deletes it. The same transaction leaves a receipt, since after a
// lost answer nothing else would show which taker's delete it was.
func (p Participant) claim(ctx context.Context, dir, name string) (Node, error) {
	path, receipt := wire.Join(dir, name), wire.Join(dir, uniquePrefix()+"taken")
	for {
		item, err := p.ask(ctx, nil, wire.Request{Op: wire.OpGetData, Path: path})
		if err != nil {
			return Node{}, err
		}
		err = p.deleteWithReceipt(ctx, path, item.Stat.Version, receipt)
		if err == nil {
			_ = p.remove(receipt) // the item is ours whatever happens, and a receipt harms nobody
			return Node{name, item.Data, item.Stat}, nil
		}
		if !errors.Is(err, errAgain) && !errors.Is(err, wire.ErrBadVersion) {
			return Node{}, err
		}
	}
}

// deleteWithReceipt returns errAgain if the request turns out not to have arrived.
func (p Participant) deleteWithReceipt(ctx context.Context, path string, version int32, receipt string) error {
	// An interrupt must not drop an item that is already ours.
	patient, cancel := timing.Linger(ctx, courtesy)
	defer cancel()

	response, err := p.once(patient, nil, wire.Request{Op: wire.OpMulti, Ops: []wire.Request{
		{Op: wire.OpDelete, Path: path, Version: version},
		client.CreateOptions{Mode: wire.Ephemeral}.Request(receipt, nil),
	}})
	if err = p.recover(patient, err); errors.Is(err, errAgain) {
		var taken bool
		if err = p.CatchUp(patient, receipt); err == nil {
			taken, err = p.exists(patient, nil, receipt)
		}
		if err == nil && !taken {
			return errAgain
		}
	} else if response.Code != wire.OK {
		return err
	}
	if err != nil { // not wrapped: an interrupt would then hide the message
		return fmt.Errorf("%s may have left the queue without being delivered: %s", path, err.Error())
	}
	return nil
}
