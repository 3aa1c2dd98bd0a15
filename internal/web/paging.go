package web

import (
	"strconv"
	"strings"
)

// pageSize is how many rows a list shows at once.
const pageSize = 25

// listing is one page of a list.
type listing[T any] struct {
	Rows []T
	Next string // the cursor of the next page, if there is one
}

// pageOf searches and pages a list that a service keeps in memory.
func pageOf[T any](v *visit, all []T, name func(T) string) (page listing[T]) {
	search := strings.ToLower(v.Query("q"))
	from, _ := strconv.Atoi(v.Query("cursor"))
	for i, row := range all {
		if i < from || !strings.Contains(strings.ToLower(name(row)), search) {
			continue
		}
		if len(page.Rows) == pageSize {
			page.Next = strconv.Itoa(i)
			break
		}
		page.Rows = append(page.Rows, row)
	}
	return page
}
