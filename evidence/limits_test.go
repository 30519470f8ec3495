package evidence

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
)

func TestURLsRedirectsAndHeadersEndAtTheirLimits(t *testing.T) {
	site := newSite(t, func(w http.ResponseWriter, r *http.Request) {
		hops, _ := strconv.Atoi(r.FormValue("hops"))
		size, _ := strconv.Atoi(r.FormValue("header"))
		if hops > 0 {
			http.Redirect(w, r, "/?hops="+strconv.Itoa(hops-1), http.StatusFound)
			return
		}
		serving("text", "X-Filler", strings.Repeat("x", size))(w, r)
	})
	const otherHeaders = 200
	for _, tt := range []struct {
		at, past string
		refused  bool
		words    string
	}{
		{"/" + strings.Repeat("a", maxURLBytes-len(site.URL)-1), "/" + strings.Repeat("a", maxURLBytes-len(site.URL)), true, "over 8192 bytes"},
		{"/?hops=10", "/?hops=11", false, "more than 10 times"},
		{"/?header=" + strconv.Itoa(maxHeaderBytes-otherHeaders), "/?header=" + strconv.Itoa(maxHeaderBytes), false, "exceeded 262144 bytes"},
	} {
		if _, err := newStore(t, site.URL).Fetch(t.Context(), site.URL+tt.at, false); err != nil {
			t.Errorf("%.40s: %v", tt.at, err)
		}
		wantNothingStored(t, newStore(t, site.URL), site.URL+tt.past, tt.refused, tt.words)
	}
}
