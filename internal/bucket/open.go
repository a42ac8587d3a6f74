package bucket

import (
	"cmp"
	"context"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"github.com/snowducks/snowducks/internal/sqlerr"
)

const maxAttempts = 4

var stallTimeout = 30 * time.Second

// Open returns the bucket at s3://bucket/prefix, set up by the standard AWS variables. It contacts nobody.
func Open(location string, getenv func(string) string) (*Bucket, error) {
	rest, isS3 := strings.CutPrefix(location, "s3://")
	name, prefix, _ := strings.Cut(rest, "/")
	if !isS3 || s3utils.CheckValidBucketName(name) != nil || strings.ContainsAny(rest, "?#@") {
		return nil, sqlerr.New(sqlerr.InvalidValue, "the data path is not a bucket's URL").
			WithHint("Give --data-path as s3://BUCKET/PREFIX, and the endpoint and keys in the AWS variables.")
	}
	if prefix = strings.TrimRight(prefix, "/"); prefix != "" {
		prefix += "/"
	}
	custom := cmp.Or(getenv("AWS_ENDPOINT_URL_S3"), getenv("AWS_ENDPOINT_URL"))
	badEndpoint := sqlerr.New(sqlerr.InvalidValue, "the S3 endpoint is not a server's URL").
		WithHint("Set AWS_ENDPOINT_URL_S3 to https://HOST or http://HOST:PORT, with no path or credentials.")
	endpoint, err := url.Parse(cmp.Or(custom, "https://s3.amazonaws.com"))
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" || endpoint.User != nil || strings.Trim(endpoint.Path, "/") != "" {
		return nil, badEndpoint
	}
	options := minio.Options{
		Secure:     endpoint.Scheme == "https",
		Region:     cmp.Or(getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION")),
		MaxRetries: maxAttempts,
	}
	if options.Creds, err = findCredentials(getenv, custom == ""); err != nil {
		return nil, err
	}
	transport, err := minio.DefaultTransport(options.Secure)
	if err != nil {
		return nil, err
	}
	transport.DialContext, options.Transport = dial, transport
	client, err := minio.New(endpoint.Host, &options)
	if err != nil {
		return nil, badEndpoint
	}
	return &Bucket{client, name, prefix}, nil
}

// findCredentials takes the first source that is set. One that is set and broken is an error, not a reason to try the next.
func findCredentials(getenv func(string) string, onAWS bool) (*credentials.Credentials, error) {
	missing := func(problem string) error {
		return sqlerr.New(sqlerr.InvalidValue, "no credentials for the bucket: %s", problem).
			WithHint("Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE to a profile in ~/.aws/credentials.")
	}
	if id, secret := getenv("AWS_ACCESS_KEY_ID"), getenv("AWS_SECRET_ACCESS_KEY"); id != "" || secret != "" {
		if id == "" || secret == "" {
			return nil, missing("only half of the key pair is set")
		}
		return credentials.NewStaticV4(id, secret, getenv("AWS_SESSION_TOKEN")), nil
	}
	file, profile := getenv("AWS_SHARED_CREDENTIALS_FILE"), getenv("AWS_PROFILE")
	named := file != "" || profile != ""
	if home := getenv("HOME"); file == "" && home != "" {
		file = filepath.Join(home, ".aws", "credentials")
	}
	if _, err := os.Stat(file); err == nil || named {
		profile = cmp.Or(profile, "default")
		shared := credentials.NewFileAWSCredentials(cmp.Or(file, os.DevNull), profile)
		// The parser's own error may quote a line of the file.
		if keys, err := shared.GetWithContext(nil); err != nil || keys.AccessKeyID == "" {
			return nil, missing("cannot read the keys of profile " + profile + " from " + file)
		}
		return shared, nil
	}
	// The provider reads the process's environment, so that is what decides whether it may ask the instance.
	platformRole := cmp.Or(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), os.Getenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"), os.Getenv("AWS_CONTAINER_CREDENTIALS_FULL_URI"))
	const off = "AWS_EC2_METADATA_DISABLED"
	if onAWS && (platformRole != "" || !strings.EqualFold(cmp.Or(getenv(off), os.Getenv(off)), "true")) {
		return credentials.NewIAM(""), nil
	}
	return nil, missing("none are set")
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: 5 * time.Second}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return watchedConn{conn, stallTimeout}, nil
}

// watchedConn fails when no byte moves either way for a while, however long the whole transfer takes.
type watchedConn struct {
	net.Conn
	patience time.Duration
}

func (c watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.patience))
	return c.Conn.Read(p)
}

func (c watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.patience))
	return c.Conn.Write(p)
}
