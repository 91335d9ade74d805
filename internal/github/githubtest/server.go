// Package githubtest is a strict stand-in for GitHub on the loopback interface:
// one private repository, served over Git's HTTP protocol, and the API of one
// pull request in it. It refuses what GitHub is documented or reported to
// refuse, and fails the test on a route that it does not know.
//
// It shares no code with package github, so that the two cannot agree on a
// mistake.
package githubtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// What the server holds.
const (
	Repository = "acme/gitops"
	Number     = 7
	// Bot is the author of what is written with WriteToken.
	Bot = "github-actions[bot]"
)

// The tokens that the server knows. All are installation tokens.
const (
	WriteToken = "ghs_write0000"
	ReadToken  = "ghs_read0000"
	// GitOnlyToken may clone. To it the API's repository does not exist.
	GitOnlyToken = "ghs_gitonly0000"
)

const bodyLimit = 65536

// A Server is the stand-in. Its paths are those of Enterprise Server.
type Server struct {
	URL, APIURL, GraphQLURL string

	t   testing.TB
	dir string

	mu       sync.Mutex
	pull     pull
	lastID   int64
	reviews  []Review
	comments []*Comment
	faults   []*Fault
	writes   int
}

// A Fault spoils the next requests on a route.
type Fault struct {
	// Route is a method and the end of a path, such as "POST /reviews".
	Route string
	// Times is how many requests are spoilt. Zero means one.
	Times int
	// Status, Header and Message are the answer. With no Status the request is
	// served as usual.
	Status  int
	Header  http.Header
	Message string
	// Stored lets the request take effect although the answer says otherwise.
	Stored bool
	// Before runs first.
	Before func()
}

// New starts a server whose branch main holds files.
func New(t testing.TB, files Files) *Server {
	t.Helper()
	s := &Server{t: t, dir: t.TempDir(), lastID: 1 << 33}
	s.initRepository(files)

	mux := http.NewServeMux()
	s.routeREST(mux)
	mux.HandleFunc("POST /api/graphql", s.api(s.graphQL))
	mux.HandleFunc("/"+Repository+"/", s.serveGit)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("githubtest: unknown route %s %s", r.Method, r.URL)
		http.NotFound(w, r)
	})
	server := httptest.NewServer(s.withFaults(mux))
	t.Cleanup(server.Close)
	s.URL = server.URL
	s.APIURL = server.URL + "/api/v3"
	s.GraphQLURL = server.URL + "/api/graphql"
	return s
}

// Inject adds a fault.
func (s *Server) Inject(f Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f.Times = max(f.Times, 1)
	s.faults = append(s.faults, &f)
}

// Writes returns how many writes were stored since the last call.
func (s *Server) Writes() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.writes
	s.writes = 0
	return n
}

func (s *Server) nextFault(r *http.Request) Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.faults {
		method, suffix, _ := strings.Cut(f.Route, " ")
		if f.Times > 0 && method == r.Method && strings.HasSuffix(r.URL.Path, suffix) {
			f.Times--
			return *f
		}
	}
	return Fault{}
}

func (s *Server) withFaults(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f := s.nextFault(r)
		if f.Before != nil {
			f.Before()
		}
		if f.Status == 0 {
			next.ServeHTTP(w, r)
			return
		}
		if f.Stored {
			next.ServeHTTP(httptest.NewRecorder(), r)
		}
		maps.Copy(w.Header(), f.Header)
		refusal(f.Status, f.Message).write(w)
	})
}

// An object is a JSON object.
type object = map[string]any

// An answer is a handler's result.
type answer struct {
	status int
	body   any
	link   string
}

func refusal(status int, message string) answer {
	return answer{status: status, body: object{"message": message}}
}

func (a answer) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	if a.link != "" {
		w.Header().Set("Link", a.link)
	}
	w.WriteHeader(a.status)
	_ = json.NewEncoder(w).Encode(a.body) // the client may have gone
}

// api guards a handler with the token's permissions, and counts its writes.
func (s *Server) api(handle func(*http.Request) answer) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		inRepository := strings.Contains(r.URL.Path, "/repos/")
		isWrite := inRepository && r.Method != http.MethodGet

		var a answer
		switch {
		case !isToken(token):
			a = refusal(http.StatusUnauthorized, "Bad credentials")
		case inRepository && token == GitOnlyToken:
			a = refusal(http.StatusNotFound, "Not Found")
		case isWrite && token != WriteToken:
			a = refusal(http.StatusForbidden, "Resource not accessible by integration")
		default:
			a = handle(r)
		}
		if isWrite && a.status < http.StatusMultipleChoices {
			s.writes++
		}
		a.write(w)
	}
}

func isToken(token string) bool {
	return token == WriteToken || token == ReadToken || token == GitOnlyToken
}

// decode reads a request's body, and refuses a field that v lacks.
func decode(r *http.Request, v any) error {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	return decoder.Decode(v)
}

// page answers with the part of a list that the request asks for.
func (s *Server) page(r *http.Request, items []object) answer {
	number := func(name string, fallback int) int {
		if n, err := strconv.Atoi(r.URL.Query().Get(name)); err == nil && n > 0 {
			return n
		}
		return fallback
	}
	size := min(number("per_page", 30), 100)
	n := number("page", 1)
	start := min((n-1)*size, len(items))
	end := min(n*size, len(items))
	a := answer{status: http.StatusOK, body: append([]object{}, items[start:end]...)}
	if end < len(items) {
		a.link = fmt.Sprintf(`<%s%s?per_page=%d&page=%d>; rel="next"`, s.URL, r.URL.Path, size, n+1)
	}
	return a
}

func (s *Server) graphQL(r *http.Request) answer {
	var request struct {
		Query     string
		Variables struct {
			Owner, Name, After string
			Number             int
		}
	}
	data := func(data object) answer { return answer{status: http.StatusOK, body: object{"data": data}} }
	failure := func(kind, message string) answer {
		return answer{status: http.StatusOK, body: object{"data": nil, "errors": []object{{"type": kind, "message": message}}}}
	}
	err := decode(r, &request)
	switch vars := request.Variables; {
	case err != nil:
		return refusal(http.StatusBadRequest, err.Error())
	case strings.Contains(request.Query, "resolveReviewThread"):
		return failure("FORBIDDEN", "Resource not accessible by integration")
	case strings.Contains(request.Query, "viewer {"):
		return data(object{"viewer": object{"login": Bot}})
	case !strings.Contains(request.Query, "reviewThreads(first: 100"):
		s.t.Errorf("githubtest: unknown query %s", request.Query)
		return failure("", "unknown query")
	case vars.Owner+"/"+vars.Name != Repository || vars.Number != Number:
		return failure("NOT_FOUND", "Could not resolve to a PullRequest")
	default:
		return data(object{"repository": object{"pullRequest": object{"reviewThreads": s.threads(vars.After)}}})
	}
}

func (s *Server) threads(after string) object {
	nodes := []object{}
	for _, c := range s.comments {
		if c.Path != "" && c.InReplyTo == 0 {
			first := object{"fullDatabaseId": strconv.FormatInt(c.ID, 10)}
			nodes = append(nodes, object{"isResolved": c.Resolved, "comments": object{"nodes": []object{first}}})
		}
	}
	start, _ := strconv.Atoi(strings.TrimPrefix(after, "cursor"))
	end := min(start+100, len(nodes))
	return object{"nodes": nodes[start:end], "pageInfo": object{"hasNextPage": end < len(nodes), "endCursor": fmt.Sprint("cursor", end)}}
}

// Event returns the payload of a pull_request event. Its base.sha is that of
// the day the pull request was opened, as GitHub's can be.
func (s *Server) Event() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	var payload bytes.Buffer
	if err := json.NewEncoder(&payload).Encode(object{"number": Number, "pull_request": s.pull.json()}); err != nil {
		s.t.Fatal(err)
	}
	return payload.Bytes()
}
