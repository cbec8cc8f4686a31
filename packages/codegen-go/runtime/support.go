package support

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strconv"
	"strings"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

const name = ""
const version = ""
const server = ""
const baseName = ""
const baseVersion = ""
const parameter = ""
const isExtension = false

// ResourceOptions puts the plugin's version and server before the caller's options, which therefore win.
func ResourceOptions(given []pulumi.ResourceOption, own ...pulumi.ResourceOption) []pulumi.ResourceOption {
	var options []pulumi.ResourceOption
	for _, option := range pluginOptions() {
		options = append(options, option)
	}
	return append(append(options, given...), own...)
}

// KnowNullOutputs makes the outputs that a preview has planned as null known. The core SDK takes them for unknown.
func KnowNullOutputs(ctx *pulumi.Context, state *pulumi.ResourceState, owner any) {
	raw := pulumi.InternalGetRawOutputs(state)
	if !ctx.DryRun() || raw == nil {
		return
	}
	// apply calls ApplyT with a function whose result has a type that is known only at run time.
	apply := func(result reflect.Type, work func(resource.PropertyMap) reflect.Value) reflect.Value {
		signature := reflect.FuncOf([]reflect.Type{raw.ElementType()}, []reflect.Type{result}, false)
		return reflect.ValueOf(raw.ApplyT(reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value {
			outputs, _ := args[0].Interface().(resource.PropertyMap)
			return []reflect.Value{work(outputs)}
		}).Interface()))
	}
	fields := reflect.ValueOf(owner).Elem()
	for i := 0; i < fields.NumField(); i++ {
		key := resource.PropertyKey(fields.Type().Field(i).Tag.Get("pulumi"))
		if key == "" {
			continue
		}
		field := fields.Field(i)
		given := field.Interface().(pulumi.Output)
		own, element := field.Type(), given.ElementType()
		field.Set(apply(own, func(outputs resource.PropertyMap) reflect.Value {
			if value, isPlanned := outputs[key]; !isPlanned || !value.IsNull() {
				return reflect.ValueOf(given)
			}
			return apply(element, func(resource.PropertyMap) reflect.Value { return reflect.Zero(element) }).Convert(own)
		}).Convert(own))
	}
}

// Exists asks the provider for an object. The method is looked for at run time, since older core SDKs lack it.
func Exists(ctx *pulumi.Context, token string, id pulumi.StringInput, state pulumi.Input, opts []pulumi.ResourceOption) pulumi.BoolOutput {
	asker, isCurrent := any(ctx).(interface {
		ExistsResource(string, pulumi.StringInput, pulumi.Input, string, ...pulumi.ResourceOption) pulumi.BoolOutput
	})
	ref, err := PackageRef(ctx)
	if !isCurrent {
		err = fmt.Errorf("checking whether a %s exists needs Pulumi's Go SDK 3.274 or later", token)
	}
	if err == nil {
		return asker.ExistsResource(token, id, state, ref, ResourceOptions(opts)...)
	}
	// The SDK ignores the error of an output that nothing awaits.
	_ = ctx.Log.Error(err.Error(), nil)
	return pulumi.Bool(false).ToBoolOutput().ApplyT(func(bool) (bool, error) { return false, err }).(pulumi.BoolOutput)
}

// InvokeOptions is ResourceOptions for a function.
func InvokeOptions(given []pulumi.InvokeOption) []pulumi.InvokeOption {
	var options []pulumi.InvokeOption
	for _, option := range pluginOptions() {
		options = append(options, option)
	}
	return append(options, given...)
}

// InvokeOutputOptions is ResourceOptions for a function that returns an output.
func InvokeOutputOptions(given []pulumi.InvokeOption) pulumi.InvokeOutputOptions {
	return pulumi.InvokeOutputOptions{InvokeOptions: InvokeOptions(given), PackageRefF: PackageRef}
}

func pluginOptions() (options []pulumi.ResourceOrInvokeOption) {
	if version != "" {
		options = append(options, pulumi.Version(version))
	}
	if server != "" {
		options = append(options, pulumi.PluginDownloadURL(server))
	}
	return options
}

// PackageRef registers a parameterized package and returns its reference. It is empty for any other package.
func PackageRef(ctx *pulumi.Context) (string, error) {
	if baseName == "" {
		return "", nil
	}
	return ctx.GetOrRegisterPackageRef(name+"@"+version, func() (*rpc.RegisterPackageRequest, error) {
		value, err := base64.StdEncoding.DecodeString(parameter)
		own := &rpc.Parameterization{Name: name, Version: version, Value: value}
		request := &rpc.RegisterPackageRequest{Name: baseName, Version: baseVersion, DownloadUrl: server}
		if isExtension {
			request.Extension = own
		} else {
			request.Parameterization = own
		}
		return request, err
	})
}

// Ref returns a pointer to a copy.
func Ref[T any](value T) *T {
	return &value
}

// Copy returns a copy of the arguments, or a zero value for nil, so that defaults do not change the caller's struct.
func Copy[T any](given *T) *T {
	if given == nil {
		return new(T)
	}
	return Ref(*given)
}

// IsZero tells whether a field was left out.
func IsZero[T any](field T) bool {
	return reflect.ValueOf(&field).Elem().IsZero()
}

// Missing is the error for a required argument.
func Missing(argument string) error {
	return fmt.Errorf("the required argument %q is missing", argument)
}

// FromEnvironment returns the first of the variables that parses as a T, or else the fallback.
func FromEnvironment[T any](fallback *T, variables ...string) *T {
	found := new(T)
	target := reflect.ValueOf(found).Elem()
	for _, variable := range variables {
		text, isSet := os.LookupEnv(variable)
		if !isSet {
			continue
		}
		if value, err := parse(text, target.Kind()); err == nil {
			target.Set(reflect.ValueOf(value).Convert(target.Type()))
			return found
		}
	}
	return fallback
}

func parse(text string, kind reflect.Kind) (any, error) {
	switch kind {
	case reflect.Bool:
		return strconv.ParseBool(text)
	case reflect.Int:
		return strconv.Atoi(text)
	case reflect.Float64:
		return strconv.ParseFloat(text, 64)
	default:
		return text, nil
	}
}

// OutputOf is an output that needs no registration.
type OutputOf[T any] struct{ *pulumi.OutputState }

// ElementType is T.
func (OutputOf[T]) ElementType() reflect.Type {
	return reflect.TypeFor[T]()
}

// Only returns the single value of a map, which is how a result that is not an object is sent.
func Only[T any](entries map[string]T) (value T) {
	for _, value = range entries {
		break
	}
	return value
}

// Await returns the result of a plain method, which must be neither unknown nor secret.
func Await[T any](ctx *pulumi.Context, output pulumi.Output) (value T, err error) {
	result, err := internals.UnsafeAwaitOutput(ctx.Context(), output)
	switch {
	case err != nil:
		return value, err
	case !result.Known:
		return value, errors.New("the method's result is plain, but its provider does not know it yet")
	case result.Secret:
		return value, errors.New("the method's result is plain, but its provider gave a secret")
	}
	value, _ = result.Value.(T)
	return value, nil
}

// Properties are arguments by their names on the wire.
type Properties map[string]any

// ElementType is that of any map.
func (Properties) ElementType() reflect.Type {
	return reflect.TypeFor[map[string]any]()
}

// Untyped converts generic arguments to maps, because the core SDK cannot send nested generic values.
func Untyped(args any, secrets ...string) Properties {
	properties, _ := untyped(args).(map[string]any)
	for _, key := range secrets {
		if value, isGiven := properties[key]; isGiven {
			properties[key] = pulumi.ToSecret(value)
		}
	}
	return properties
}

func untyped(given any) any {
	value := reflect.ValueOf(given)
	if kind := value.Kind(); given == nil || (kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice) && value.IsNil() {
		return nil
	}
	switch special := given.(type) {
	case pulumi.Resource, pulumi.AssetOrArchive:
		return given
	case pulumi.Output:
		return special.ApplyT(untyped)
	}
	entries := map[string]any{}
	switch value.Kind() {
	case reflect.Pointer:
		return untyped(value.Elem().Interface())
	case reflect.Slice:
		items := make([]any, value.Len())
		for index := range items {
			items[index] = untyped(value.Index(index).Interface())
		}
		return items
	case reflect.Map:
		for each := value.MapRange(); each.Next(); {
			entries[each.Key().String()] = untyped(each.Value().Interface())
		}
	case reflect.Struct:
		for index := range value.NumField() {
			if key := value.Type().Field(index).Tag.Get("pulumi"); key != "" {
				if entry := untyped(value.Field(index).Interface()); entry != nil {
					entries[key] = entry
				}
			}
		}
	default:
		return given
	}
	return entries
}

// resolver constructs the resources that arrive as references.
type resolver map[string]func() pulumi.Resource

var resolvers = map[string]resolver{}

// Register is called by each resource's init.
func Register(token string, create func() pulumi.Resource) {
	parts := append(strings.SplitN(token, ":", 3), "", "")
	key := parts[0] + ":" + parts[1]
	if resolvers[key] == nil {
		resolvers[key] = resolver{}
		registerResolver(parts[0], parts[1], resolvers[key])
	}
	if resolvers[key][token] == nil {
		resolvers[key][token] = create
	}
}

func registerResolver(owner, module string, resources resolver) {
	// The core SDK panics if another copy of this version has registered already. That copy works just as well.
	defer func() { _ = recover() }()
	if owner == "pulumi" && module == "providers" {
		pulumi.RegisterResourcePackage(name, resources)
	} else {
		pulumi.RegisterResourceModule(owner, module, resources)
	}
}

func (resolver) Version() semver.Version {
	parsed, _ := semver.ParseTolerant(version)
	return parsed
}

func (resources resolver) Construct(ctx *pulumi.Context, name, token, urn string) (pulumi.Resource, error) {
	create := resources[token]
	if create == nil {
		return nil, fmt.Errorf("this SDK has no resource of the type %s", token)
	}
	resource := create()
	return resource, ctx.RegisterResource(token, name, nil, resource, pulumi.URN_(urn))
}

func (resources resolver) ConstructProvider(ctx *pulumi.Context, name, token, urn string) (pulumi.ProviderResource, error) {
	resource, err := resources.Construct(ctx, name, token, urn)
	provider, _ := resource.(pulumi.ProviderResource)
	return provider, err
}
