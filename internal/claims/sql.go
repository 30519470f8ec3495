package claims

import "encoding/json"

// jsonList passes a list as one parameter, for json_each.
func jsonList[T int64 | string](items []T) string {
	list, _ := json.Marshal(orEmpty(items)) // numbers and strings always encode
	return string(list)
}

// orEmpty keeps a list from being null in JSON.
func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
