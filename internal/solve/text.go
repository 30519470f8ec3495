package solve

import "fmt"

func firstChars(text string, n int) string {
	chars := []rune(text)
	return string(chars[:min(len(chars), n)])
}

func lastChars(text string, n int) string {
	chars := []rune(text)
	return string(chars[max(len(chars)-n, 0):])
}

// bothEnds favours the tail, where test runners sum up.
func bothEnds(text string, n int) string {
	chars := []rune(text)
	if len(chars) <= n {
		return text
	}
	return fmt.Sprintf("%s\n[... %d characters cut ...]\n%s", string(chars[:n/3]), len(chars)-n, string(chars[len(chars)-(n-n/3):]))
}
