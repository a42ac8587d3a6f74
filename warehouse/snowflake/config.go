// Package snowflake is an ADBC driver for Snowflake.
package snowflake

import "errors"

// ErrNotConfigured means that neither a connection file nor the environment names an account.
var ErrNotConfigured = errors.New("no Snowflake connection is configured")

// Config is one connection's settings.
type Config struct{}

// LoadConfig reads the named connection, or the default one when the name is empty.
func LoadConfig(connection string, getenv func(string) string) (Config, error) {
	return Config{}, ErrNotConfigured
}
