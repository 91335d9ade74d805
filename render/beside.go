package render

import "github.com/synclint/synclint/internal/model"

// beside describes what the revision holds beside that which result delivers.
func (r *run) beside(_ *Result) *model.Beside { return &model.Beside{} }
