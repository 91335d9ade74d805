package job

import (
	"strings"

	"github.com/synclint/synclint/internal/model"
	"github.com/synclint/synclint/render/internal/origin"
)

// A Container is how a controller is started.
type Container struct {
	Image string
	Flags model.Flags
	// Env holds the variables whose values are written out, and EnvFrom names
	// the ConfigMaps that give more.
	Env     map[string]model.Setting
	EnvFrom []string
}

// MainContainer reads the first container of a Deployment or StatefulSet.
func MainContainer(o *model.Object) (Container, bool) {
	at := o.At("spec", "template", "spec", "containers", "0")
	first := docAt(at)
	c := Arguments(at.At("command"), at.At("env"))
	c.addFlags(at.At("args"))
	c.Image = first.Text("image")
	for _, from := range first.At("envFrom").Items() {
		c.EnvFrom = append(c.EnvFrom, from.Text("configMapRef", "name"))
	}
	return c, first.Node() != nil
}

// Arguments reads a list of arguments, and lists of variables, weakest first.
func Arguments(args model.Ref, envs ...model.Ref) Container {
	c := Container{Flags: model.Flags{}, Env: map[string]model.Setting{}}
	c.addFlags(args)
	for _, list := range envs {
		for i, env := range docAt(list).Items() {
			if value := env.At("value"); value.Node() != nil {
				c.Env[env.Text("name")] = model.Setting{Value: value.Text(), At: list.At(model.Index(i), "value")}
			}
		}
	}
	return c
}

func (c Container) addFlags(list model.Ref) {
	var args []string
	for _, item := range docAt(list).Items() {
		args = append(args, item.Text())
	}
	AddFlags(c.Flags, args, func(i int) model.Place { return list.At(model.Index(i)) })
}

func docAt(field model.Ref) origin.Doc { return origin.Of(field.Object).At(field.Path...) }

// AddFlags reads "--name=value", "--name value" and "--name" among arguments.
func AddFlags(flags model.Flags, args []string, at func(i int) model.Place) {
	for i, arg := range args {
		flag, ok := strings.CutPrefix(arg, "--")
		if !ok {
			continue
		}
		name, value, hasValue := strings.Cut(flag, "=")
		if !hasValue {
			value = "true"
			if i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
				value = args[i+1]
			}
		}
		if old := flags[name].Value; name == "feature-gates" && old != "" {
			value = old + "," + value
		}
		flags[name] = model.Setting{Value: value, At: at(i)}
	}
}
