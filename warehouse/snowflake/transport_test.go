package snowflake

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"
)

// The driver stops reading at the end of the JSON, before the end of the reply.
func TestAConnectionOutlastsAReplyThatWasNotReadToItsEnd(t *testing.T) {
	proceed := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, `["`+r.RemoteAddr+`"]`)
		w.(http.Flusher).Flush()
		if r.URL.RawQuery == "true" {
			<-proceed
		} else {
			<-r.Context().Done()
		}
	}))
	defer server.Close()
	transport := newTransport(Config{loginTimeout: time.Minute})
	transport.base.Proxy, transport.linger = nil, time.Minute
	ask := func(finish bool) (address [1]string) {
		response, err := (&http.Client{Transport: transport}).Get(server.URL + "?" + strconv.FormatBool(finish))
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if err := json.NewDecoder(response.Body).Decode(&address); err != nil {
			t.Fatal(err)
		}
		if finish {
			proceed <- struct{}{}
		}
		return address
	}
	if first, second := ask(true), ask(true); first != second {
		t.Errorf("it connected from %s and then from %s", first, second)
	}
	transport.linger = time.Millisecond
	if unfinished, next := ask(false), ask(true); unfinished == next {
		t.Error("a reply that never ended kept its connection")
	}
}
