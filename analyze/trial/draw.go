package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/rocelab/rocelab/fabric/source"
)

const mostDraws = 400

// draw tries fabrics until one is healthy without the fault and shows the symptom with it.
func (f *fault) draw(ctx context.Context, seed, number uint64, misjudged bool) (*sketch, error) {
	d := dice{rand.New(rand.NewPCG(seed, number))}
	for draws := 0; draws < mostDraws && ctx.Err() == nil; draws++ {
		sound := f.sound(d)
		if misjudged {
			sound.misjudgeHardware(d)
		}
		found, err := f.try(ctx, d, sound)
		if _, isImpossible := errors.AsType[*source.Problem](err); err != nil && !isImpossible {
			return nil, err
		} else if found != nil {
			return found, nil
		}
	}
	return nil, errors.Join(ctx.Err(), fmt.Errorf("%s, where %s: no symptom in %d fabrics", f.cause, f.name, mostDraws))
}

func (f *fault) try(ctx context.Context, d dice, sound *sketch) (*sketch, error) {
	before, err := sound.simulate(ctx)
	if err != nil || !before.isHealthy() {
		return nil, err
	}
	if f.plant == nil {
		return sound, nil
	}
	faulty := sound.clone()
	f.plant(d, faulty)
	after, err := faulty.simulate(ctx)
	if err != nil || !f.shows(after, before) {
		return nil, err
	}
	return faulty, nil
}
