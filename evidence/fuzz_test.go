package evidence

import (
	"net/url"
	"path"
	"strings"
	"testing"
)

// FuzzAllowlist reads what is admitted as net/http would, and as a server that decodes twice and takes \ for /.
func FuzzAllowlist(f *testing.F) {
	for _, entry := range []string{"https://a.test", "https://a.test/docs", "HTTP://bücher.test.:8080/a%20b/", "https://[::1]/x?q=1"} {
		for _, rest := range []string{"", "/a/./b?c#d", "/../x", "/%2e%2e/x", "/..%2fx", "/%252e%252e%255cx", "/．．/x", "2", ".b.test/", "@b.test/", ":443/"} {
			f.Add(entry, entry+rest)
		}
	}
	f.Add("https://a.tes\x95", "https://a.tes\x96/docs")
	f.Fuzz(func(t *testing.T, entry, raw string) {
		list := newAllowlist([]string{entry})
		admitted, err := list.admit(raw)
		if err != nil {
			return
		}
		if again, err := list.admit(admitted.String()); err != nil || again != admitted {
			t.Fatalf("%s is not in normal form: it becomes %s (%v)", admitted, again, err)
		}
		sent, err := url.Parse(admitted.String())
		if err != nil {
			t.Fatal(err)
		}
		allowed, err := url.Parse(list.entries[0].String())
		if err != nil {
			t.Fatal(err)
		}
		if sent.Scheme != allowed.Scheme || sent.Host != allowed.Host || sent.User != nil || allowed.RawQuery != "" && *sent != *allowed {
			t.Fatalf("%s admits %s", allowed, sent)
		}
		if written, err := url.Parse(strings.TrimSpace(raw)); err == nil && strings.Trim(written.Hostname(), lowerCase+".") == "" &&
			strings.TrimSuffix(written.Hostname(), ".") != sent.Hostname() {
			t.Fatalf("%q goes to %s", raw, sent.Host)
		}
		lenient := func(u *url.URL) string { return strings.ReplaceAll(unescaped(u.Path), `\`, "/") }
		for _, read := range []func(*url.URL) string{func(u *url.URL) string { return u.Path }, lenient} {
			if folder := strings.TrimSuffix(path.Clean(read(allowed)), "/") + "/"; !strings.HasPrefix(path.Clean(read(sent))+"/", folder) {
				t.Fatalf("%s admits %s, which is outside %s", allowed, sent, folder)
			}
		}
	})
}
