package console

import (
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"net/url"
	"time"

	"github.com/snowducks/snowducks/internal/password"
	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/limits"
)

// Past a count, the user's own least recently used one ends, so that nobody can push another out.
const (
	loginLife     = 12 * time.Hour
	loginsPerUser = 16
	tabIdle       = 30 * time.Minute
	tabsPerUser   = 8
)

var errNoLogin = sqlerr.New(sqlerr.InvalidAuthorization, "you are not logged in").
	WithHint("Open the link that snowducks printed at its start, or log in with a name and password.")

// login is one browser's proof of who it is.
type login struct {
	usage
	cookie, verifier string
	expires          time.Time
}

type usage struct {
	user string
	used time.Time
}

func (u *usage) use() *usage { return u }

// crowded returns the key of the user's least recently used item, if they have no room for another.
func crowded[Item interface{ use() *usage }](items map[string]Item, user string, room int) (oldest string, full bool) {
	for key, item := range items {
		if item.use().user != user {
			continue
		}
		if room--; oldest == "" || item.use().used.Before(items[oldest].use().used) {
			oldest = key
		}
	}
	return oldest, room <= 0
}

// cookieFor names the cookie after the port, since browsers keep one set for all of a host's.
func cookieFor(r *http.Request, value string, life time.Duration) *http.Cookie {
	return &http.Cookie{
		Name: "snowducks" + (&url.URL{Host: r.Host}).Port(), Value: value, Path: "/api/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteStrictMode,
	}
}

type credentials struct{ Token, User, Password string }

func (c *Console) logIn(w http.ResponseWriter, r *http.Request) (any, error) {
	var given credentials
	if err := decode(w, r, maxLoginBytes, &given); err != nil {
		return nil, err
	}
	user, err := c.authenticate(given, r.RemoteAddr)
	if err != nil {
		return nil, err
	}
	if present, err := c.loginOf(r); err == nil && present.user == user.Name { // its other tabs go on
		return nothing{}, nil
	}
	now := c.options.Now()
	l := &login{usage: usage{user.Name, now}, cookie: rand.Text(), verifier: user.Verifier, expires: now.Add(loginLife)}
	c.mu.Lock()
	if oldest, full := crowded(c.logins, l.user, loginsPerUser); full {
		delete(c.logins, oldest)
	}
	c.logins[l.cookie] = l
	c.mu.Unlock()
	http.SetCookie(w, cookieFor(r, l.cookie, loginLife))
	return nothing{}, nil
}

func (c *Console) authenticate(given credentials, address string) (*limits.User, error) {
	sessions := c.options.Sessions
	owner := sessions.User(limits.OwnerName)
	if given.Token != "" { // too long to guess, so attempts need no count
		if subtle.ConstantTimeCompare([]byte(given.Token), []byte(c.token)) != 1 {
			return nil, sqlerr.New(sqlerr.InvalidPassword, "this link is not the running server's").
				WithHint("Each start of snowducks prints a new one.")
		}
		return owner, nil
	}
	attempt, err := sessions.AttemptLogin(given.User, address)
	if err != nil {
		return nil, err
	}
	user := sessions.User(given.User)
	if user == nil {
		password.Matches(owner.Verifier, given.Password) // so that the delay does not tell which names exist
	}
	if user == nil || !password.Matches(user.Verifier, given.Password) {
		return nil, attempt.Failed()
	}
	return user, nil
}

func (c *Console) logOut(w http.ResponseWriter, r *http.Request) (any, error) {
	if l, err := c.loginOf(r); err == nil {
		c.mu.Lock()
		delete(c.logins, l.cookie)
		c.mu.Unlock()
		c.sweep()
	}
	http.SetCookie(w, cookieFor(r, "", -time.Second))
	return nothing{}, nil
}

func (c *Console) loginOf(r *http.Request) (*login, error) {
	c.sweep()
	cookie, err := r.Cookie(cookieFor(r, "", 0).Name)
	if err != nil {
		return nil, errNoLogin
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	l := c.logins[cookie.Value]
	if l == nil {
		return nil, errNoLogin
	}
	l.used = c.options.Now()
	return l, nil
}

// sweep ends the logins that have expired or whose user has changed, and the tabs that are idle or have lost their login.
func (c *Console) sweep() {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := c.options.Now()
	for cookie, l := range c.logins {
		if user := c.options.Sessions.User(l.user); user == nil || user.Verifier != l.verifier || now.After(l.expires) || c.ctx.Err() != nil {
			delete(c.logins, cookie)
		}
	}
	for _, t := range c.tabs {
		if c.logins[t.login.cookie] == nil || now.Sub(t.used) > tabIdle {
			c.end(t)
		}
	}
}

func (c *Console) sweepUntilClosed() {
	for tick := time.Tick(5 * time.Second); c.ctx.Err() == nil; c.sweep() {
		select {
		case <-tick:
		case <-c.ctx.Done():
		}
	}
}
