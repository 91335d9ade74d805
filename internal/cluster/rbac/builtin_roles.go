package rbac

import (
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/synclint/synclint/internal/model"
)

// BuiltinRoles lists the roles that the API server creates.
func BuiltinRoles() []model.ID {
	var ids []model.ID
	for _, object := range builtinObjects() {
		switch role := object.(type) {
		case *rbacv1.ClusterRole:
			ids = append(ids, ClusterRoleKind.ID("", role.Name))
		case *rbacv1.Role:
			ids = append(ids, RoleKind.ID(role.Namespace, role.Name))
		}
	}
	return ids
}
