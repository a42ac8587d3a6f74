package snowflake

import (
	"cmp"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"net/url"
	"os"
	"strings"

	"github.com/snowflakedb/gosnowflake/v2"
	"github.com/youmark/pkcs8"

	"github.com/snowducks/snowducks/internal/textfile"
)

var authenticators = []gosnowflake.AuthType{
	gosnowflake.AuthTypeSnowflake, gosnowflake.AuthTypeUsernamePasswordMFA, gosnowflake.AuthTypeJwt,
	gosnowflake.AuthTypePat, gosnowflake.AuthTypeExternalBrowser, gosnowflake.AuthTypeOAuth,
	gosnowflake.AuthTypeOAuthAuthorizationCode, gosnowflake.AuthTypeOAuthClientCredentials,
	gosnowflake.AuthTypeWorkloadIdentityFederation,
}

// authenticator returns the one that is named, or the one that the given credential implies.
func (r *reader) authenticator() (gosnowflake.AuthType, *url.URL) {
	name := r.text("authenticator")
	switch {
	case name == "" && r.text("private_key_path")+r.text("private_key") != "":
		return gosnowflake.AuthTypeJwt, nil
	case name == "" && r.text("password") == "" && r.text("token")+r.text("token_file_path") != "":
		return gosnowflake.AuthTypePat, nil
	case name == "":
		return gosnowflake.AuthTypeSnowflake, nil
	}
	if okta, err := url.Parse(name); err == nil && okta.Scheme == "https" {
		return gosnowflake.AuthTypeOkta, okta
	}
	var names []string
	for _, known := range authenticators {
		if fold(known.String()) == fold(name) {
			return known, nil
		}
		names = append(names, strings.ToLower(known.String()))
	}
	r.fail("authenticator", "the authenticator is not known").Hint = "Use " + strings.Join(names, ", ") + " or an Okta https:// URL."
	return gosnowflake.AuthTypeSnowflake, nil
}

// credentials gives the driver what its authenticator needs, and no other secret.
func (r *reader) credentials(driver *gosnowflake.Config) {
	switch driver.Authenticator, driver.OktaURL = r.authenticator(); driver.Authenticator {
	case gosnowflake.AuthTypeUsernamePasswordMFA:
		driver.ClientRequestMfaToken = r.caching("client_request_mfa_token")
		fallthrough
	case gosnowflake.AuthTypeSnowflake, gosnowflake.AuthTypeOkta:
		driver.Password = r.settings["password"].value
		driver.Passcode, driver.PasscodeInPassword = r.text("passcode"), r.flag("passcode_in_password", false)
		r.require("user", driver.User)
		r.require("password", driver.Password)
	case gosnowflake.AuthTypeJwt:
		r.require("user", driver.User)
		driver.PrivateKey = r.privateKey()
	case gosnowflake.AuthTypePat, gosnowflake.AuthTypeOAuth:
		if driver.Token = r.text("token"); driver.Token == "" && r.text("token_file_path") != "" {
			driver.TokenFilePath = expandHome(r.text("token_file_path"), r.getenv) // read at each login, so it may rotate
			if _, err := os.Stat(driver.TokenFilePath); err != nil {
				_ = r.fail("token_file_path", "cannot read the token: %v", err)
			}
			return
		}
		driver.Token = cmp.Or(driver.Token, r.text("password"))
		r.require("token", driver.Token)
	case gosnowflake.AuthTypeOAuthClientCredentials:
		r.require("oauth_token_request_url", r.text("oauth_token_request_url"))
		fallthrough
	case gosnowflake.AuthTypeOAuthAuthorizationCode:
		driver.OauthClientID, driver.OauthClientSecret = r.text("oauth_client_id"), r.text("oauth_client_secret")
		driver.OauthAuthorizationURL, driver.OauthTokenRequestURL = r.text("oauth_authorization_url"), r.text("oauth_token_request_url")
		driver.OauthRedirectURI, driver.OauthScope = r.text("oauth_redirect_uri"), r.text("oauth_scope")
		r.require("oauth_client_id", driver.OauthClientID)
		r.require("oauth_client_secret", driver.OauthClientSecret)
		fallthrough
	case gosnowflake.AuthTypeExternalBrowser:
		driver.ClientStoreTemporaryCredential = r.caching("client_store_temporary_credential")
	case gosnowflake.AuthTypeWorkloadIdentityFederation:
		driver.WorkloadIdentityProvider = r.text("workload_identity_provider")
		driver.WorkloadIdentityEntraResource = r.text("workload_identity_entra_resource")
		r.require("workload_identity_provider", driver.WorkloadIdentityProvider)
	}
}

// caching is on unless refused: each context has its own login, and each would prompt again.
func (r *reader) caching(key string) gosnowflake.ConfigBool {
	if r.flag(key, true) {
		return gosnowflake.ConfigBoolTrue
	}
	return gosnowflake.ConfigBoolFalse
}

// privateKey reads an RSA key in PKCS #8, encrypted or not, or in PKCS #1.
func (r *reader) privateKey() *rsa.PrivateKey {
	key, text := "private_key", strings.ReplaceAll(r.text("private_key"), `\n`, "\n")
	if text == "" {
		key = "private_key_path"
		r.require(key, r.text(key))
		var err error
		if text, err = textfile.Read(expandHome(r.text(key), r.getenv)); err != nil {
			r.fail(key, "cannot read the private key's file: %v", cmp.Or(errors.Unwrap(err), err)).Hint =
				"Give the file's full path. The key's own text belongs in private_key."
			return nil
		}
	}
	der, _ := base64.StdEncoding.DecodeString(text)
	encrypted := false
	if block, _ := pem.Decode([]byte(strings.TrimSpace(text))); block != nil {
		der, encrypted = block.Bytes, block.Type == "ENCRYPTED PRIVATE KEY"
	}
	if parsed, err := pkcs8.ParsePKCS8PrivateKeyRSA(der); err == nil {
		return parsed
	}
	if parsed, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return parsed
	}
	passphrase := cmp.Or(r.settings["private_key_passphrase"].value, r.getenv("PRIVATE_KEY_PASSPHRASE"))
	parsed, err := pkcs8.ParsePKCS8PrivateKeyRSA(der, []byte(passphrase))
	switch {
	case err == nil:
	case encrypted && passphrase == "":
		r.fail(key, "the private key is encrypted").Hint = "Set private_key_passphrase or SNOWFLAKE_PRIVATE_KEY_PASSPHRASE."
	case encrypted:
		r.fail(key, "cannot decrypt the private key").Hint = "Check the passphrase. " + convertKeyHint
	default:
		r.fail(key, "this is not an RSA private key in PEM form").Hint = convertKeyHint
	}
	return parsed
}

const convertKeyHint = "`openssl pkcs8 -topk8 -v2 aes256 -in OLD -out NEW` writes a key in a form that works."
