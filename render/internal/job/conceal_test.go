package job

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/internal/tree"
)

func TestConcealLeavesALineThatManifestsSpellToo(t *testing.T) {
	files := map[string]string{"namespace.yaml": "apiVersion: v1\nkind: Namespace\nmetadata: {name: build-pipelines}\n"}
	env := &Env{Checkout: Checkout{Tree: tree.FromMap(files)}, Secrets: &model.Secrets{}, Shared: &sync.Map{}}

	env.Conceal("build-pipelines\ncorrect-horse-battery\n")

	assert.Equal(t, "build-pipelines and <secret>", env.Secrets.Mask("build-pipelines and correct-horse-battery"))
}

func TestConcealLeavesWhatReadsLikeAnObjectsName(t *testing.T) {
	files := map[string]string{"account.yaml": "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: admin, namespace: jenkins}\n"}
	env := &Env{Checkout: Checkout{Tree: tree.FromMap(files)}, Secrets: &model.Secrets{}, Shared: &sync.Map{}}

	for _, value := range []string{"jenkins/jenkins", "admin/admin", "jenkins/hunter"} {
		env.Conceal(value)
	}

	assert.Equal(t, "jenkins/jenkins-post <secret> <secret>", env.Secrets.Mask("jenkins/jenkins-post admin/admin jenkins/hunter"))
}
