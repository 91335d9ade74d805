package model

// Beside is what a revision holds beside that which its roots deliver.
type Beside struct{}
