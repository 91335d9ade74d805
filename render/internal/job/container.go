package job

import (
	"strings"

	"github.com/synclint/synclint/internal/model"
)

// A Container is how a controller is started.
type Container struct {
	Image string
	Flags model.Flags
	// Env holds the variables whose values are written out.
	Env map[string]model.Setting
}

// MainContainer reads the first container of a Deployment or StatefulSet.
func MainContainer(o *model.Object) (Container, bool) {
	spec, _ := model.SpecOf[struct {
		Template struct {
			Spec struct {
				Containers []struct {
					Image   string   `json:"image"`
					Command []string `json:"command"`
					Args    []string `json:"args"`
					Env     []struct {
						Name  string  `json:"name"`
						Value *string `json:"value"`
					} `json:"env"`
				} `json:"containers"`
			} `json:"spec"`
		} `json:"template"`
	}](o)
	if len(spec.Template.Spec.Containers) == 0 {
		return Container{}, false
	}
	first, at := spec.Template.Spec.Containers[0], o.At("spec", "template", "spec", "containers", "0")
	c := Container{Image: first.Image, Flags: model.Flags{}, Env: map[string]model.Setting{}}
	AddFlags(c.Flags, first.Command, func(i int) model.Place { return at.At("command", model.Index(i)) })
	AddFlags(c.Flags, first.Args, func(i int) model.Place { return at.At("args", model.Index(i)) })
	for i, env := range first.Env {
		if env.Value != nil {
			c.Env[env.Name] = model.Setting{Value: *env.Value, At: at.At("env", model.Index(i), "value")}
		}
	}
	return c, true
}

// AddFlags reads "--name=value", "--name value" and "--name" among arguments.
func AddFlags(flags model.Flags, args []string, at func(i int) model.Place) {
	for i, arg := range args {
		flag, ok := strings.CutPrefix(arg, "--")
		if !ok {
			continue
		}
		name, value, hasValue := strings.Cut(flag, "=")
		if !hasValue {
			if value = "true"; i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
				value = args[i+1]
			}
		}
		if old := flags[name].Value; name == "feature-gates" && old != "" {
			value = old + "," + value
		}
		flags[name] = model.Setting{Value: value, At: at(i)}
	}
}
