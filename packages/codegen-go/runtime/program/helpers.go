// Helpers for generated programs. A program gets only those that it calls.
package main

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	"github.com/rivo/uniseg"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ptr[T any](value T) *T {
	return &value
}

// as converts a value whose type is known only when the program runs.
func as[T any](value any) T {
	if same, ok := value.(T); ok {
		return same
	}
	var result T
	assign(reflect.ValueOf(&result).Elem(), value)
	return result
}

// assign converts value and stores it in to. Its error never includes the value, which may be a secret.
func assign(to reflect.Value, value any) {
	if value != nil && reflect.TypeOf(value).AssignableTo(to.Type()) {
		to.Set(reflect.ValueOf(value))
		return
	}
	value = shallow(value)
	kind := to.Kind()
	if value == nil && (kind == reflect.Pointer || kind == reflect.Interface || kind == reflect.Slice || kind == reflect.Map) {
		return
	}
	items, isList := value.([]any)
	fields, isMap := value.(map[string]any)
	text, isScalar := scalarText(value)
	number, err := strconv.ParseFloat(text, 64)
	isNumber := err == nil && !math.IsNaN(number) && !math.IsInf(number, 0)
	switch {
	case kind == reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		assign(to.Elem(), value)
	case kind == reflect.Slice && isList:
		to.Set(reflect.MakeSlice(to.Type(), len(items), len(items)))
		for i, item := range items {
			assign(to.Index(i), item)
		}
	case kind == reflect.Map && isMap:
		to.Set(reflect.MakeMap(to.Type()))
		for key, field := range fields {
			item := reflect.New(to.Type().Elem()).Elem()
			assign(item, field)
			to.SetMapIndex(reflect.ValueOf(key), item)
		}
	case kind == reflect.Struct && isMap:
		for i := range to.NumField() {
			if field := fields[to.Type().Field(i).Tag.Get("pulumi")]; field != nil {
				assign(to.Field(i), field)
			}
		}
	case kind == reflect.String && isScalar:
		to.SetString(text)
	case kind == reflect.Bool && (text == "true" || text == "false" || value == "1" || value == "0"):
		to.SetBool(text == "true" || text == "1")
	case kind == reflect.Float64 && isNumber:
		to.SetFloat(number)
	case kind == reflect.Int && isNumber && number == math.Trunc(number):
		to.SetInt(int64(number))
	default:
		panic(fmt.Errorf("this %T is no %s", value, to.Type()))
	}
}

func scalarText(value any) (string, bool) {
	switch value := value.(type) {
	case string, bool:
		return fmt.Sprint(value), true
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), true
	}
	return "", false
}

// shallow converts the outermost layer of a value to one of the types that JSON decodes to.
func shallow(value any) any {
	switch value.(type) {
	case []any, map[string]any, pulumi.Output, pulumi.Resource, pulumi.AssetOrArchive:
		if held := reflect.ValueOf(value); held.Kind() == reflect.Struct || !held.IsNil() {
			return value
		}
		return nil
	}
	held := reflect.Indirect(reflect.ValueOf(value))
	switch held.Kind() {
	case reflect.Invalid:
		return nil
	case reflect.String:
		return held.String()
	case reflect.Bool:
		return held.Bool()
	case reflect.Int:
		return float64(held.Int())
	case reflect.Float64:
		return held.Float()
	case reflect.Slice:
		if held.IsNil() {
			return nil
		}
		items := make([]any, held.Len())
		for i := range items {
			items[i] = held.Index(i).Interface()
		}
		return items
	case reflect.Map:
		if held.IsNil() {
			return nil
		}
		fields := map[string]any{}
		for key, field := range held.Seq2() {
			fields[key.String()] = field.Interface()
		}
		return fields
	case reflect.Struct:
		fields := map[string]any{}
		for i := range held.NumField() {
			if key := held.Type().Field(i).Tag.Get("pulumi"); key != "" && shallow(held.Field(i).Interface()) != nil {
				fields[key] = held.Field(i).Interface()
			}
		}
		return fields
	}
	return value
}

func deep(value any) any {
	switch value := shallow(value).(type) {
	case []any:
		return mapItems(value, func(item any) any { return deep(item) })
	case map[string]any:
		return mapValues(value, func(item any) any { return deep(item) })
	default:
		return value
	}
}

func equal(a, b any) bool {
	return reflect.DeepEqual(deep(a), deep(b))
}

func mapItems[T, U any](items []T, change func(T) U) []U {
	if items == nil {
		return nil
	}
	result := make([]U, len(items))
	for i, item := range items {
		result[i] = change(item)
	}
	return result
}

func mapValues[T, U any](items map[string]T, change func(T) U) map[string]U {
	if items == nil {
		return nil
	}
	result := make(map[string]U, len(items))
	for key, item := range items {
		result[key] = change(item)
	}
	return result
}

func inOrder[T any](items map[string]T) iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for _, key := range slices.Sorted(maps.Keys(items)) {
			if !yield(key, items[key]) {
				return
			}
		}
	}
}

func unlessNil[T any, U any](value T, read func(T) U) (result U) {
	if shallow(value) == nil {
		return result
	}
	return read(value)
}

func orNull(output pulumi.Output) pulumi.AnyOutput {
	if reflect.ValueOf(output).IsZero() {
		return pulumi.Any(nil)
	}
	return pulumi.Any(output)
}

// An output of a collection is unknown in a preview if any element is. One that keeps its parts also has a layer: an
// output of the collection with the outputs still inside. That is wrapped in a function, which the SDK does not await.
var layers sync.Map

func layerOf(value any) pulumi.Output {
	output, ok := value.(pulumi.Output)
	if !ok {
		return pulumi.Bool(true).ToBoolOutput().ApplyT(func(bool) any { return func() any { return value } })
	}
	if layer, ok := layers.Load(output); ok {
		return layer.(pulumi.Output)
	}
	return pulumi.Any(output).ApplyT(func(known any) any { return func() any { return known } })
}

func fromLayer(layer pulumi.Output) pulumi.AnyOutput {
	whole := layer.ApplyT(func(get any) pulumi.AnyOutput { return pulumi.Any(deep(get.(func() any)())) }).(pulumi.AnyOutput)
	layers.Store(whole, layer)
	return whole
}

// withParts returns an output that keeps its parts. See layers.
func withParts(value any) pulumi.AnyOutput {
	return fromLayer(layerOf(value))
}

func secretWithParts(value any) pulumi.AnyOutput {
	secret := pulumi.ToSecret(pulumi.Bool(true))
	return fromLayer(secret.ApplyT(func(bool) any { return layerOf(value) }))
}

func unsecretWithParts(value any) pulumi.AnyOutput {
	whole := pulumi.Any(pulumi.Unsecret(withParts(value)))
	layers.Store(whole, pulumi.Unsecret(layerOf(value)))
	return whole
}

// applyKeepingParts is like ApplyT, but the result keeps its parts. See layers.
func applyKeepingParts[T any](output pulumi.Output, work func(T) any) pulumi.AnyOutput {
	return fromLayer(output.ApplyT(func(value T) any { return layerOf(work(value)) }))
}

// The parts of a layer are made once, since each instance of a resource may read them.
var partsByLayer sync.Map

// applyToParts is like ApplyT, but waits only for the keys of a collection. Each of its elements is an output.
func applyToParts[T any](value any, work func(T) any) pulumi.AnyOutput {
	layer := layerOf(value)
	part := func(item any) any { return applyKeepingParts(layer, func(any) any { return item }) }
	made, _ := partsByLayer.LoadOrStore(layer, sync.OnceValue(func() pulumi.Output {
		return layer.ApplyT(func(get any) any {
			switch all := shallow(get.(func() any)()).(type) {
			case []any:
				return layerOf(mapItems(all, part))
			case map[string]any:
				return layerOf(mapValues(all, part))
			default:
				return layerOf(all)
			}
		})
	}))
	return applyKeepingParts(made.(func() pulumi.Output)(), func(get any) any { return work(as[T](get.(func() any)())) })
}

// reportIfUnknown keeps a preview from showing resources as deleted when it cannot tell which the program declares.
func reportIfUnknown(ctx *pulumi.Context, token, name string, instances pulumi.Output) pulumi.AnyOutput {
	// The program waits for every output of its context before it ends.
	_, resolve, _ := ctx.NewOutput()
	go func() {
		defer resolve(true)
		if result, err := internals.UnsafeAwaitOutput(ctx.Context(), instances); err == nil && !result.Known {
			// Only Purlin's engine has this function.
			args := map[string]any{"type": token, "name": name}
			_ = ctx.Invoke("pulumi:purlin:undecidedRange", args, &map[string]any{})
		}
	}()
	return instances.(pulumi.AnyOutput)
}

func entry[T any](items map[string]T, key string) T {
	item, ok := items[key]
	if !ok {
		panic(errors.New("the map has no such key"))
	}
	return item
}

func at(collection, key any) any {
	if items, ok := shallow(collection).([]any); ok {
		return items[as[int](key)]
	}
	return entry(as[map[string]any](collection), as[string](key))
}

func lookup(collection, key, fallback any) any {
	if items, ok := shallow(collection).([]any); ok {
		return items[as[int](key)]
	}
	if item := as[map[string]any](collection)[as[string](key)]; shallow(item) != nil {
		return item
	}
	return fallback
}

// element returns an item of a list. An index past the end wraps around.
func element[T any](items []T, index int) T {
	return items[(index%len(items)+len(items))%len(items)]
}

func concat(lists ...any) []any {
	result := []any{}
	for _, list := range lists {
		result = append(result, as[[]any](required(list))...)
	}
	return result
}

func flatten(list any) []any {
	result := []any{}
	for _, item := range as[[]any](required(list)) {
		if inner, ok := shallow(item).([]any); ok {
			result = append(result, flatten(inner)...)
		} else {
			result = append(result, item)
		}
	}
	return result
}

func merge(all ...any) map[string]any {
	result := map[string]any{}
	for _, each := range all {
		maps.Copy(result, as[map[string]any](each))
	}
	return result
}

// required panics for a nil map or slice, which Go would otherwise treat as empty.
func required[T any](value T) T {
	if shallow(value) == nil {
		panic(errors.New("this is null, and a value is needed"))
	}
	return value
}

func singleOrNone[T any](items []T) any {
	switch len(items) {
	case 0:
		return nil
	case 1:
		return items[0]
	}
	panic(errors.New("the list has more than one item"))
}

func entries(collection any) []map[string]any {
	result := []map[string]any{}
	if items, ok := shallow(collection).([]any); ok {
		for i, item := range items {
			result = append(result, map[string]any{"key": i, "value": item})
		}
		return result
	}
	for key, item := range inOrder(as[map[string]any](collection)) {
		result = append(result, map[string]any{"key": key, "value": item})
	}
	return result
}

func sequence(from, to int) []int {
	result := []int{}
	for i := from; i < to; i++ {
		result = append(result, i)
	}
	return result
}

func least[T int | float64](numbers []T) T {
	return slices.Min(numbers)
}

func most[T int | float64](numbers []T) T {
	return slices.Max(numbers)
}

func count(collection any) int {
	return reflect.ValueOf(shallow(collection)).Len()
}

// length counts the items of a collection, or the grapheme clusters of a string.
func length(value any) int {
	if text, ok := shallow(value).(string); ok {
		return uniseg.GraphemeClusterCount(text)
	}
	return count(value)
}

func toJSON(value any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(deep(value)); err != nil {
		panic(err)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func fromJSON(text string) (value any) {
	if json.Unmarshal([]byte(text), &value) != nil {
		panic(errors.New("JSON is needed"))
	}
	return value
}

func toBase64(text string) string {
	return base64.StdEncoding.EncodeToString([]byte(text))
}

func fromBase64(text string) string {
	return string(must(base64.StdEncoding.DecodeString(text)))
}

func sha1Hex(text string) string {
	sum := sha1.Sum([]byte(text))
	return hex.EncodeToString(sum[:])
}

func readFile(path string) string {
	return string(must(os.ReadFile(path)))
}

func filebase64(path string) string {
	return toBase64(readFile(path))
}

func filebase64sha256(path string) string {
	sum := sha256.Sum256(must(os.ReadFile(path)))
	return base64.StdEncoding.EncodeToString(sum[:])
}

func notImplemented(message any) any {
	panic(fmt.Errorf("%v", message))
}

func can(work func() any) (succeeds bool) {
	defer func() { succeeds = recover() == nil }()
	work()
	return true
}

// attempt returns the result of the first alternative that does not panic.
func attempt(alternatives ...func() any) (result any) {
	for _, alternative := range alternatives[:len(alternatives)-1] {
		if can(func() any { result = alternative(); return nil }) {
			return result
		}
	}
	return alternatives[len(alternatives)-1]()
}

func resources(all ...any) []pulumi.Resource {
	result := []pulumi.Resource{}
	for _, item := range all {
		switch item := shallow(item).(type) {
		case pulumi.Resource:
			result = append(result, item)
		case []any:
			result = append(result, resources(item...)...)
		}
	}
	return result
}

func configObject[T any](settings *config.Config, key string) (result T) {
	settings.RequireObject(key, &result)
	return result
}

func newComponent(ctx *pulumi.Context, name, token string, inputs pulumi.Map, opts ...pulumi.ResourceOption) (pulumi.Resource, error) {
	component := &struct{ pulumi.ResourceState }{}
	return component, ctx.RegisterComponentResourceV2(token, name, inputs, component, opts...)
}

func hookArguments(raw any) map[string]any {
	result := map[string]any{}
	held := reflect.ValueOf(raw).Elem()
	for key, field := range map[string]string{"urn": "URN", "id": "ID", "name": "Name", "type": "Type"} {
		result[key] = held.FieldByName(field).String()
	}
	for _, field := range []string{"NewInputs", "OldInputs", "NewOutputs", "OldOutputs"} {
		if properties := held.FieldByName(field); properties.IsValid() {
			result[strings.ToLower(field[:1])+field[1:]] = revealed(resource.NewProperty(properties.Interface().(resource.PropertyMap)))
		}
	}
	return result
}

func revealed(value resource.PropertyValue) any {
	return value.MapRepl(nil, func(part resource.PropertyValue) (any, bool) {
		if part.IsSecret() {
			return revealed(part.SecretValue().Element), true
		}
		return nil, false
	})
}

func run(command []string) error {
	child := exec.Command(command[0], command[1:]...)
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	return child.Run()
}
