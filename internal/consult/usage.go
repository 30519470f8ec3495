package consult

import "crosscheck/panel"

// AddTokens is unknown, and nil, if either is.
func AddTokens(a, b *panel.Tokens) *panel.Tokens {
	if a == nil || b == nil {
		return nil
	}
	return &panel.Tokens{Input: a.Input + b.Input, Output: a.Output + b.Output}
}

// AddCost is unknown, and nil, if either is.
func AddCost(a, b *float64) *float64 {
	if a == nil || b == nil {
		return nil
	}
	return new(*a + *b)
}
