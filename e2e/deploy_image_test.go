package e2e

import (
	"archive/tar"
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"crosscheck/internal/rig"
	posix "crosscheck/internal/shell"
)

func TestDeployImage(t *testing.T) {
	t.Parallel()
	needLocalLinuxEngine(t)
	context := t.TempDir()
	for _, name := range []string{"Dockerfile", ".dockerignore", "deploy/ci.sh", "deploy/gitlab/job.sh"} {
		rig.Write(t, context, map[string]string{name: fileText(t, "../"+name)})
	}
	rig.Write(t, context, map[string]string{"bin/crosscheck": fileText(t, binary)})
	image := buildShipped(t, context, "--build-arg", "GO_BASE="+rig.Busybox, "--build-arg", "PREBUILT=bin/crosscheck")

	t.Run("serves MCP", func(t *testing.T) { imageVerifiesAPatch(t, image) })
	t.Run("GitLab verify", func(t *testing.T) { gitLabVerifiesFromASignedCache(t, image) })
	t.Run("GitLab review and bench", func(t *testing.T) { gitLabReviewsAndBenches(t, image) })
}

func TestDeployImageBuildsFromSource(t *testing.T) {
	rig.Slow(t)
	needLocalLinuxEngine(t)
	modules := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(goEnv(t, "GOMODCACHE"), "cache", "download"))))
	defer modules.Close()
	image := buildShipped(t, "..", "--network", "host", "--build-arg", "GO_BASE="+rig.Go, "--build-arg", "GOPROXY="+modules.URL)
	t.Log(rig.Docker(t, nil, "history", "--format", "{{.Size}} {{.CreatedBy}}", image.name))
	imageVerifiesAPatch(t, image)
}

func imageVerifiesAPatch(t *testing.T, image shipped) {
	u := newUser(t, map[string]string{"stats.py": fileText(t, "../examples/median/stats.py"), "test_stats.py": fileText(t, "../examples/median/test_stats.py")})
	// As deploy/compose.yaml runs it. The project is the test's user's.
	run := image.command(t, []string{
		"--interactive", "--read-only", "--tmpfs", "/tmp", "--cap-drop", "ALL", "--security-opt", "no-new-privileges",
		"--volume", u.project + ":/project:ro", "--volume", "/home/crosscheck",
		"--volume", filepath.Join(u.home, "crosscheck.config.json") + ":/home/crosscheck/crosscheck.config.json:ro",
	})
	// The script drops the host's "serve", which has to be the image's default.
	words := []string{"#!/bin/sh\nexec"}
	for _, word := range run.Args {
		words = append(words, posix.Quote(word))
	}
	u.binary, u.env = filepath.Join(t.TempDir(), "crosscheck"), run.Env
	if out, err := exec.Command("sh", "-c", `printf '%s\n' "$1" >"$0" && chmod +x "$0"`, u.binary, strings.Join(words, " ")).CombinedOutput(); err != nil {
		t.Fatal(err, string(out))
	}

	h := u.serve()
	h.call("verify", obj{"patch": fileText(t, "../examples/patches/right.patch")}).want(obj{
		"verdict": "pass", "tests.passed": 2, "isolation.backend": "docker", "trusted_commit": strings.TrimSpace(rig.Git(t, u.project, "rev-parse", "HEAD")),
	})
	h.call("verify", obj{"patch": fileText(t, "../examples/patches/wrong.patch")}).want(obj{"verdict": "fail", "tests.failed": 1})
	if h.hangUp(); !h.process.ProcessState.Success() {
		t.Errorf("the container ended with %v", h.process.ProcessState)
	}
	if user := rig.Docker(t, nil, "inspect", "--format", "{{.Config.User}}", image.name); user != "65532:65532\n" {
		t.Errorf("the image runs as %q", user)
	}
}

func needLocalLinuxEngine(t testing.TB) {
	if !strings.HasPrefix(rig.DockerHost(t), "unix://") || runtime.GOOS != "linux" {
		t.Skip("the image gets this machine's programs and loopback, which needs a Linux engine on it")
	}
}

// A shipped image reaches the engine only by TCP, with a client certificate.
type shipped struct{ name, engine, certs string }

func buildShipped(t *testing.T, context string, flags ...string) shipped {
	image := shipped{name: "crosscheck-test/shipped:" + strings.ToLower(rand.Text())}
	base := image.name + "-base"
	rig.Docker(t, standInForAlpine(t), "build", "--quiet", "--tag", base, "-")
	t.Cleanup(func() { rig.Docker(t, nil, "rmi", base) })
	rig.Docker(t, nil, append([]string{"build", "--quiet", "--force-rm", "--tag", image.name, "--build-arg", "BASE=" + base, context}, flags...)...)
	t.Cleanup(func() { rig.Docker(t, nil, "rmi", "--force", image.name) })
	image.engine, image.certs = engineOverTLS(t)
	return image
}

func (s shipped) command(t testing.TB, flags []string, args ...string) *exec.Cmd {
	command := exec.Command("docker", "run", "--rm", "--network", "host", "--volume", s.certs+":/certs:ro",
		"--env", "DOCKER_HOST=tcp://"+s.engine, "--env", "DOCKER_TLS_VERIFY=1", "--env", "DOCKER_CERT_PATH=/certs")
	command.Args = append(append(append(command.Args, flags...), s.name), args...)
	command.Env = []string{"DOCKER_HOST=" + rig.DockerHost(t), "PATH=" + os.Getenv("PATH"), "DOCKER_CONFIG=/nonexistent"}
	return command
}

// standInForAlpine is a build context for busybox with this machine's git and openssl, since apk has no network.
func standInForAlpine(t testing.TB) []byte {
	helpers := strings.TrimSpace(rig.Git(t, ".", "--exec-path"))
	files := map[string]string{helpers + "/git-remote-http": helpers + "/git-remote-http"}
	for _, name := range []string{"git", "openssl"} {
		path, err := exec.LookPath(name)
		if err != nil {
			t.Fatal(err)
		}
		files["/usr/local/bin/"+name] = path
	}
	ldd := exec.Command("ldd", binary)
	for _, path := range files {
		ldd.Args = append(ldd.Args, path)
	}
	libraries, _ := ldd.Output() // it fails for a static program, and lists the others
	for _, found := range regexp.MustCompile(`(/\S+) \(0x`).FindAllStringSubmatch(string(libraries), -1) {
		files[found[1]] = found[1]
	}

	var context bytes.Buffer
	archive := tar.NewWriter(&context)
	add := func(name, content string) {
		_ = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(content))}) // Close reports it
		_, _ = io.WriteString(archive, content)
	}
	add("Dockerfile", "FROM "+rig.Busybox+"\nRUN chmod 1777 /tmp\nCOPY root /\nENV PATH=/usr/local/bin:/bin\n")
	for target, source := range files {
		add("root"+target, fileText(t, source))
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return context.Bytes()
}

// engineOverTLS serves the rig's socket on loopback, as dockerd --tlsverify would.
func engineOverTLS(t testing.TB) (address, certs string) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true}
	template.Subject.CommonName = "test engine"
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})
	certs = t.TempDir()
	rig.Write(t, certs, map[string]string{"ca.pem": string(certPEM), "cert.pem": string(certPEM), "key.pem": string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))})

	clients := x509.NewCertPool()
	clients.AppendCertsFromPEM(certPEM)
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{cert}, PrivateKey: private}}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert,
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	socket := &net.UnixAddr{Name: strings.TrimPrefix(rig.DockerHost(t), "unix://")}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relayToEngine(client, socket)
		}
	}()
	return listener.Addr().String(), certs
}

func relayToEngine(client net.Conn, socket *net.UnixAddr) {
	defer client.Close()
	engine, err := net.DialUnix("unix", nil, socket)
	if err != nil {
		return
	}
	defer engine.Close()
	go func() {
		_, _ = io.Copy(engine, client)
		_ = engine.CloseWrite()
	}()
	_, _ = io.Copy(client, engine)
}
