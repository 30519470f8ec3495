package docker

import (
	"github.com/distribution/reference"
	"github.com/docker/cli/cli/config/types"
	"github.com/docker/docker/api/types/registry"
)

// dockerHubLogin is the key under which the CLI keeps Docker Hub's login.
const dockerHubLogin = "https://index.docker.io/v1/"

// Login returns the Docker CLI's credentials for a registry, which may be none.
func Login(getenv func(string) string, host string) (types.AuthConfig, error) {
	config, err := loadCLIConfig(configDir(getenv))
	if err != nil {
		return types.AuthConfig{}, err
	}
	return config.GetAuthConfig(loginKey(host))
}

func loginKey(host string) string {
	if host == "docker.io" || host == "index.docker.io" {
		return dockerHubLogin
	}
	return host
}

// login returns the CLI's credentials for the image's registry. Without them,
// as when a credential helper is not on PATH, public images still pull.
func (b *backend) login(name string) string {
	named, err := reference.ParseNormalizedNamed(name)
	if err != nil {
		return ""
	}
	saved, err := Login(b.opts.Getenv, reference.Domain(named))
	if err != nil {
		return ""
	}
	encoded, _ := registry.EncodeAuthConfig(registry.AuthConfig{
		Username: saved.Username, Password: saved.Password, ServerAddress: loginKey(reference.Domain(named)),
		IdentityToken: saved.IdentityToken, RegistryToken: saved.RegistryToken,
	})
	return encoded
}
