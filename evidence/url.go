package evidence

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

const (
	maxURLBytes = 8192
	digits      = "0123456789"
	lowerCase   = "abcdefghijklmnopqrstuvwxyz"
	unreserved  = digits + lowerCase + "ABCDEFGHIJKLMNOPQRSTUVWXYZ-._~"
	// delimiters may mean one thing bare and another escaped, so they stay as they come.
	delimiters = "!$&()*+,;=:@/?[]"
)

var defaultPorts = map[string]int{"http": 80, "https": 443}

// A location is a URL in its one normal form. That form is what is matched, sent
// and stored, so no server is left to read another spelling in its own way.
type location struct {
	// origin is the scheme and host, with any port but the default one.
	origin string
	// path and query are escaped. A query starts with its "?".
	path, query string
}

func (l location) String() string { return l.origin + l.path + l.query }

func parseLocation(raw string) (location, error) {
	raw, _, _ = strings.Cut(strings.TrimSpace(raw), "#")
	beforeQuery, query, _ := strings.Cut(raw, "?")
	scheme, rest, hasAuthority := strings.Cut(beforeQuery, "://")
	authority, path, _ := strings.Cut(rest, "/")
	scheme = strings.ToLower(scheme)
	switch {
	case !hasAuthority || defaultPorts[scheme] == 0:
		return location{}, errors.New("it must start with http:// or https://")
	case strings.ContainsFunc(raw, unicode.IsControl):
		return location{}, errors.New("it holds a control character")
	case strings.Contains(beforeQuery, `\`):
		return location{}, errors.New("it holds a backslash, which servers read in different ways")
	case strings.Contains(authority, "@"):
		return location{}, errors.New("it holds a user name or password, which is never sent")
	}
	host, err := normalAuthority(authority, defaultPorts[scheme])
	if err != nil {
		return location{}, err
	}
	l := location{origin: scheme + "://" + host, path: withoutDotSegments(normalEscapes(path))}
	if query != "" {
		l.query = "?" + normalEscapes(query)
	}
	if len(l.String()) > maxURLBytes {
		return location{}, fmt.Errorf("it is over %d bytes long", maxURLBytes)
	}
	return l, nil
}

func normalAuthority(authority string, defaultPort int) (string, error) {
	parsed, err := url.Parse("//" + authority)
	if err != nil || len(authority) > maxURLBytes {
		return "", errors.New("its host or port is malformed")
	}
	host, err := normalHost(parsed.Hostname(), strings.HasPrefix(authority, "["))
	if err != nil || parsed.Port() == "" {
		return host, err
	}
	port, err := strconv.ParseUint(parsed.Port(), 10, 16)
	if err != nil || port == 0 {
		return "", errors.New("its port is not from 1 to 65535")
	}
	if int(port) == defaultPort {
		return host, nil
	}
	return fmt.Sprintf("%s:%d", host, port), nil
}

func normalHost(host string, bracketed bool) (string, error) {
	if bracketed {
		ip, err := netip.ParseAddr(host)
		if err != nil || !ip.Is6() || ip.Zone() != "" {
			return "", errors.New("its host is not an IPv6 address without a zone")
		}
		return "[" + ip.String() + "]", nil
	}
	if !utf8.ValidString(host) { // idna would give all such bytes one name
		return "", errors.New("its host is not in UTF-8")
	}
	// Unlike idna.Lookup, this takes the underscores and hyphens that real hosts have.
	host, err := idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII(host)
	host = strings.TrimSuffix(host, ".")
	if err != nil || len(host) > 253 || strings.Trim(host, digits+lowerCase+"-_.") != "" || strings.Contains("."+host+".", "..") {
		return "", errors.New("its host is not a valid name")
	}
	last := host[strings.LastIndex(host, ".")+1:]
	if _, err := netip.ParseAddr(host); err != nil && (strings.Trim(last, digits) == "" || strings.HasPrefix(last, "0x")) {
		return "", errors.New("its host is a number, but not four decimal ones with dots")
	}
	return host, nil
}

// normalEscapes unescapes what needs no escape, and escapes what does, in upper case.
func normalEscapes(text string) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		c, escaped := escapeAt(text, i)
		if escaped {
			i += 2
		}
		if strings.IndexByte(unreserved, c) >= 0 || !escaped && strings.IndexByte(delimiters, c) >= 0 {
			out.WriteByte(c)
		} else {
			fmt.Fprintf(&out, "%%%02X", c)
		}
	}
	return out.String()
}

// escapeAt returns the byte that an escape at i stands for, or else the byte at i.
func escapeAt(text string, i int) (c byte, escaped bool) {
	if text[i] == '%' && i+2 < len(text) {
		if value, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
			return byte(value), true
		}
	}
	return text[i], false
}

// withoutDotSegments takes a path that lacks its first slash. Unlike path.Clean, it
// keeps empty segments, which a server may tell apart.
func withoutDotSegments(path string) string {
	var kept []string
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if segment == ".." && len(kept) > 0 {
			kept = kept[:len(kept)-1]
		}
		if segment != "." && segment != ".." {
			kept = append(kept, segment)
		} else if i == len(segments)-1 {
			kept = append(kept, "")
		}
	}
	return "/" + strings.Join(kept, "/")
}
