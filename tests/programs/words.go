// Maps, sorting and formatting, with much of it inlined.
package main

import (
	"sort"
	"strconv"
)

func main() {
	counts := map[string]int{}
	for i := 0; i < 500; i++ {
		counts["w"+strconv.Itoa(i*7919%211)] += i
	}
	var words []string
	for word := range counts {
		words = append(words, word)
	}
	sort.Strings(words)
}
