package githubtest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Comment is a review comment or, with no Path, one on the conversation.
type Comment struct {
	Path      string `json:"path"`
	Body      string `json:"body"`
	Line      int    `json:"line"`
	Side      string `json:"side"`
	StartLine int    `json:"start_line"`
	StartSide string `json:"start_side"`

	ID, InReplyTo      int64  `json:"-"`
	Author             string `json:"-"`
	Outdated, Resolved bool   `json:"-"`
}

// FirstLine returns the first line that the comment covers.
func (c Comment) FirstLine() int { return cmp.Or(c.StartLine, c.Line) }

// A Review is a batch of review comments.
type Review struct {
	Commit   string    `json:"commit_id"`
	Body     string    `json:"body"`
	Event    string    `json:"event"`
	Comments []Comment `json:"comments"`
}

// Reviews returns the reviews, as they were posted.
func (s *Server) Reviews() []Review {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.reviews)
}

// ReviewComments returns the comments on the diff, as they stand now.
func (s *Server) ReviewComments() []Comment { return s.snapshot(true) }

// Conversation returns the comments that are not on the diff.
func (s *Server) Conversation() []Comment { return s.snapshot(false) }

func (s *Server) snapshot(onDiff bool) []Comment {
	s.mu.Lock()
	defer s.mu.Unlock()
	var list []Comment
	for _, c := range s.comments {
		if (c.Path != "") == onDiff {
			list = append(list, *c)
		}
	}
	return list
}

// Add stores a comment unchecked, as written by its Author.
func (s *Server) Add(c Comment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.store(c)
}

// Resolve marks a thread as a person would.
func (s *Server) Resolve(id int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.comments {
		c.Resolved = c.Resolved || c.ID == id
	}
}

func (s *Server) store(c Comment) *Comment {
	s.lastID++
	c.ID = s.lastID
	c.Author = cmp.Or(c.Author, Bot)
	c.Body = strings.TrimSpace(c.Body)
	s.comments = append(s.comments, &c)
	return &c
}

func (s *Server) routeREST(mux *http.ServeMux) {
	repo := "/api/v3/repos/" + Repository
	pull := fmt.Sprint(repo, "/pulls/", Number)
	issue := fmt.Sprint(repo, "/issues/", Number)
	for route, handle := range map[string]func(*http.Request) answer{
		"GET /api/v3/user": func(*http.Request) answer {
			return refusal(http.StatusForbidden, "Resource not accessible by integration")
		},
		"GET " + pull:                             s.getPull,
		"GET " + pull + "/files":                  s.listFiles,
		"GET " + pull + "/reviews":                s.listReviews,
		"POST " + pull + "/reviews":               s.createReview,
		"GET " + pull + "/comments":               s.listComments(true),
		"POST " + pull + "/comments":              s.createReviewComment,
		"PATCH " + repo + "/pulls/comments/{id}":  s.editComment(true),
		"GET " + issue + "/comments":              s.listComments(false),
		"POST " + issue + "/comments":             s.createIssueComment,
		"PATCH " + repo + "/issues/comments/{id}": s.editComment(false),
	} {
		mux.HandleFunc(route, s.api(handle))
	}
}

func (s *Server) getPull(r *http.Request) answer {
	if strings.Contains(r.Header.Get("Accept"), "diff") {
		// GitHub does so only beyond 300 files, so no client may rely on it.
		return refusal(http.StatusNotAcceptable, "Sorry, the diff exceeded the maximum number of files (300).")
	}
	return answer{status: http.StatusOK, body: s.pull.json()}
}

func (s *Server) listFiles(r *http.Request) answer {
	var items []object
	for _, f := range s.pull.files[:min(len(s.pull.files), mostFiles)] {
		item := object{"filename": f.path, "status": f.status, "changes": strings.Count(f.patch, "\n+") + strings.Count(f.patch, "\n-")}
		if f.previous != "" {
			item["previous_filename"] = f.previous
		}
		if f.patch != "" && !f.tooLarge() {
			item["patch"] = f.patch
		}
		items = append(items, item)
	}
	return s.page(r, items)
}

func (s *Server) listReviews(r *http.Request) answer {
	var items []object
	for _, review := range s.reviews {
		items = append(items, object{"body": review.Body, "commit_id": review.Commit, "user": object{"login": Bot}})
	}
	return s.page(r, items)
}

func (s *Server) listComments(onDiff bool) func(*http.Request) answer {
	return func(r *http.Request) answer {
		var items []object
		for _, c := range s.comments {
			if (c.Path != "") == onDiff {
				items = append(items, c.json())
			}
		}
		return s.page(r, items)
	}
}

func (c Comment) json() object {
	item := object{"id": c.ID, "body": c.Body, "user": object{"login": c.Author}}
	if c.InReplyTo != 0 {
		item["in_reply_to_id"] = c.InReplyTo
	}
	switch {
	case c.Path == "":
	case c.Line == 0:
		item["path"] = c.Path
		item["subject_type"] = "file"
	default:
		item["path"] = c.Path
		item["subject_type"] = "line"
		item["side"] = c.Side
		item["line"] = nil
		if !c.Outdated {
			item["line"] = c.Line
		}
		if !c.Outdated && c.StartLine > 0 {
			item["start_line"] = c.StartLine
		}
	}
	return item
}

func (s *Server) createReview(r *http.Request) answer {
	var review Review
	err := decode(r, &review)
	if err == nil {
		err = s.checkReview(review)
	}
	if err != nil {
		// Here the errors are strings, and name no comment.
		return answer{status: http.StatusUnprocessableEntity, body: object{"message": "Unprocessable Entity", "errors": []string{err.Error()}}}
	}
	s.reviews = append(s.reviews, review)
	for _, c := range review.Comments {
		s.store(c)
	}
	return answer{status: http.StatusOK, body: object{"id": s.lastID}}
}

func (s *Server) checkReview(review Review) error {
	if slices.ContainsFunc(s.reviews, func(r Review) bool { return r.Event == "" }) {
		return errors.New("a user can only have one pending review per pull request")
	}
	err := cmp.Or(s.checkCommit(review.Commit), checkBody(review.Body))
	for _, c := range review.Comments {
		err = cmp.Or(err, s.checkComment(c, false))
	}
	return err
}

func (s *Server) checkCommit(commit string) error {
	if commit != s.pull.head {
		return errors.New("the commitOID is not the head of the pull request")
	}
	return nil
}

func checkBody(body string) error {
	switch {
	case body == "":
		return errors.New("body is missing")
	case utf8.RuneCountInString(body) > bodyLimit:
		return errors.New("body is too long (maximum is 65536 characters)")
	}
	return nil
}

func (s *Server) checkComment(c Comment, onFile bool) error {
	i := slices.IndexFunc(s.pull.files, func(f changedFile) bool { return f.path == c.Path })
	switch {
	case i < 0:
		return errors.New("path could not be resolved")
	case s.pull.files[i].tooLarge():
		return errors.New("diff is too large")
	case onFile:
		return checkBody(c.Body)
	case c.StartLine != 0 && (c.StartLine >= c.Line || c.StartSide != c.Side):
		return errors.New("start line must precede the end line")
	}
	for _, h := range s.pull.files[i].hunks() {
		onRight := c.Side == "RIGHT" && h.newStart <= c.FirstLine() && c.Line < h.newStart+h.newCount
		onLeft := c.Side == "LEFT" && h.oldStart <= c.FirstLine() && c.Line < h.oldStart+h.oldCount
		if onRight || onLeft {
			return checkBody(c.Body)
		}
	}
	return errors.New("line could not be resolved")
}

// invalid is a refusal whose errors are objects, as all but a review's are.
func invalid(err error) answer {
	return answer{status: http.StatusUnprocessableEntity, body: object{
		"message": "Validation Failed", "errors": []object{{"code": "custom", "message": err.Error()}},
	}}
}

func (s *Server) createReviewComment(r *http.Request) answer {
	var request struct {
		Comment
		Commit  string `json:"commit_id"`
		Subject string `json:"subject_type"`
	}
	err := decode(r, &request)
	err = cmp.Or(err, s.checkCommit(request.Commit), s.checkComment(request.Comment, request.Subject == "file"))
	if err != nil {
		return invalid(err)
	}
	return answer{status: http.StatusCreated, body: s.store(request.Comment).json()}
}

func decodeBody(r *http.Request) (string, error) {
	var request struct{ Body string }
	err := decode(r, &request)
	return request.Body, cmp.Or(err, checkBody(request.Body))
}

func (s *Server) createIssueComment(r *http.Request) answer {
	body, err := decodeBody(r)
	if err != nil {
		return invalid(err)
	}
	return answer{status: http.StatusCreated, body: s.store(Comment{Body: body}).json()}
}

func (s *Server) editComment(onDiff bool) func(*http.Request) answer {
	return func(r *http.Request) answer {
		i := slices.IndexFunc(s.comments, func(c *Comment) bool {
			return strconv.FormatInt(c.ID, 10) == r.PathValue("id") && (c.Path != "") == onDiff
		})
		body, err := decodeBody(r)
		switch {
		case i < 0:
			return refusal(http.StatusNotFound, "Not Found")
		case err != nil:
			return invalid(err)
		case s.comments[i].Author != Bot:
			// GitHub would allow it.
			s.t.Errorf("githubtest: a comment by %s was edited", s.comments[i].Author)
		}
		s.comments[i].Body = strings.TrimSpace(body)
		return answer{status: http.StatusOK, body: s.comments[i].json()}
	}
}
