package main

import (
	"math"

	"github.com/rocelab/rocelab/fabric/unit"
)

// The fluid model of Zhu et al., "ECN or Delay", CoNEXT 2016, with the DCQCN paper's parameters.
// It counts in packets of 1000 bytes and in seconds, and the names in comments are the paper's.
const (
	fluidPacketBits = 8000
	cnpSpacing      = 50e-6                  // τ
	alphaPeriod     = 55e-6                  // τ′
	increasePeriod  = 55e-6                  // T
	byteCounter     = 10_000                 // B
	recoverySteps   = 5                      // F
	additiveStep    = 40e6 / fluidPacketBits // R_AI

	kmin, kmax, pmax = 5e3, 200e3, 0.01
)

// A fixedPoint is where flows that share one link come to rest.
type fixedPoint struct {
	marking, alpha float64
	queue          float64 // bytes
}

// solveFluid finds the marking probability at which cuts and increases balance. The cuts' side of
// the equation rises with it, so bisection is enough.
func solveFluid(link unit.Rate, flows int) fixedPoint {
	rate := float64(link) / fluidPacketBits / float64(flows)
	low, high := 0.0, 1.0
	var point fixedPoint
	for range 60 {
		p := (low + high) / 2
		unmarked := func(packets float64) float64 { return math.Pow(1-p, packets) }
		a, alpha := 1-unmarked(cnpSpacing*rate), 1-unmarked(alphaPeriod*rate)
		b, d := p/(unmarked(-byteCounter)-1), p/(unmarked(-increasePeriod*rate)-1)
		c, e := b*unmarked(recoverySteps*byteCounter), d*unmarked(recoverySteps*increasePeriod*rate)
		if a*a*alpha > cnpSpacing*cnpSpacing*additiveStep*rate*(b+d)*(c+e) {
			high = p
		} else {
			low = p
		}
		point = fixedPoint{p, alpha, min(kmin+p/pmax*(kmax-kmin), kmax)}
	}
	return point
}
