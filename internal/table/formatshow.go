package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// number shows a value in a section of that kind.
func (s *section) number(value float64) string {
	whole, decimals := s.pieces[:s.point], 0
	for _, p := range s.pieces[s.point:] {
		if p.isDigit() {
			decimals++
		}
	}
	digits := scaled(math.Abs(value), s.shift+decimals)
	out := make([]byte, 0, 64)
	if value < 0 && digits != "" && !s.unsigned {
		out = append(out, '-')
	}
	digits = strings.Repeat("0", max(0, decimals-len(digits))) + digits
	out = s.appendWhole(out, whole, digits[:len(digits)-decimals])
	digits = strings.TrimRight(digits[len(digits)-decimals:], "0")
	for _, p := range s.pieces[s.point:] {
		if out = append(out, p.text...); p.isDigit() && digits != "" {
			out, digits = append(out, digits[0]), digits[1:]
		} else {
			out = append(out, padding[p.symbol]...)
		}
	}
	return string(out)
}

// padding is what stands for a digit that the number lacks.
var padding = map[string]string{"0": "0", "?": " "}

// appendWhole fills the places from the right. The first takes any digits that are left over.
func (s *section) appendWhole(out []byte, pieces []piece, digits string) []byte {
	left := 0 // places to the right of the next, and that one
	for _, p := range pieces {
		if p.isDigit() {
			left++
		}
	}
	put := func(digit byte, place int) {
		if out = append(out, digit); s.grouped && place > 1 && place%3 == 1 {
			out = append(out, ',')
		}
	}
	putDownTo := func(place int) {
		for ; len(digits) > place; digits = digits[1:] {
			put(digits[0], len(digits))
		}
	}
	for _, p := range pieces {
		switch {
		case !p.isDigit():
			out = append(out, p.text...)
			continue
		case len(digits) >= left:
			putDownTo(left - 1)
		case p.symbol == "0":
			put('0', left)
		default:
			out = append(out, padding[p.symbol]...)
		}
		left--
	}
	putDownTo(0) // as in the code .00
	return out
}

// scaled returns the digits of value × 10^shift, rounded as a spreadsheet does:
// in decimal, and a half upwards. Zero has none.
func scaled(value float64, shift int) string {
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(value, 'e', exactDigits-1, 64), "e")
	n, _ := strconv.ParseInt(mantissa[:1]+mantissa[2:], 10, 64) // Both were just formatted.
	power, _ := strconv.Atoi(exponent)
	if shift += power - (exactDigits - 1); shift < 0 {
		unit := int64(math.Pow10(min(-shift, exactDigits+1)))
		n, shift = (n+unit/2)/unit, 0
	}
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(n, 10) + strings.Repeat("0", shift)
}

// time shows a time of day or a duration, given in days, to the second.
func (s *section) time(days float64) string {
	seconds := int64(math.Round(days * secondsPerDay))
	twelve := slices.ContainsFunc(s.pieces, func(p piece) bool { return strings.HasPrefix(p.symbol, "a") })
	var out []byte
	for i, p := range s.pieces {
		symbol := strings.Trim(p.symbol, "[]")
		switch {
		case p.isDigit(), i+1 < len(s.pieces) && i == s.point && s.pieces[i+1].isDigit(): // parts of a second
		case strings.HasPrefix(symbol, "a"):
			out = append(out, strings.ToUpper(strings.Split(symbol, "/")[seconds/(12*3600)%2])...)
		case symbol == "" || timeUnits[symbol[0]].seconds == 0:
			out = append(out, p.text...)
		default:
			unit := timeUnits[symbol[0]]
			n := seconds / unit.seconds
			if twelve && symbol[0] == 'h' {
				n = (n+11)%12 + 1
			} else if symbol == p.symbol { // In brackets it counts on.
				n %= unit.inNext
			}
			out = fmt.Appendf(out, "%0*d", min(len(symbol), 2), n)
		}
	}
	return string(out)
}

var timeUnits = map[byte]struct{ seconds, inNext int64 }{'h': {3600, 24}, 'm': {60, 60}, 's': {1, 60}}
