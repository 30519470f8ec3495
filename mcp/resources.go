package mcp

import (
	"context"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"crosscheck/internal/tools"
)

func addResources(core *server.MCPServer, hooks *server.Hooks, service *tools.Service) {
	for _, kind := range service.Listing().ResourceKinds() {
		core.AddResourceTemplate(
			protocol.NewResourceTemplate(kind.Template, kind.Name, protocol.WithTemplateDescription(kind.Description), protocol.WithTemplateMIMEType(kind.MIMEType)),
			reader(service, kind))
	}
	// The library lists only what was added to it, and other processes store things too.
	hooks.AddAfterListResources(func(_ context.Context, _ any, _ *protocol.ListResourcesRequest, result *protocol.ListResourcesResult) {
		result.Resources = []protocol.Resource{}
		for _, r := range service.Resources() {
			result.Resources = append(result.Resources, protocol.Resource{URI: r.URI, Name: r.Name, Description: r.Description, MIMEType: r.MIMEType})
		}
	})
}

func reader(service *tools.Service, kind tools.ResourceKind) server.ResourceTemplateHandlerFunc {
	return func(ctx context.Context, request protocol.ReadResourceRequest) ([]protocol.ResourceContents, error) {
		variable := func(name string) string {
			parts, _ := request.Params.Arguments[name].([]string) // split at commas
			return strings.Join(parts, ",")
		}
		text, err := service.ReadResource(kind, variable("id"), variable("field"))
		switch {
		case err == nil:
			return []protocol.ResourceContents{protocol.TextResourceContents{URI: request.Params.URI, MIMEType: kind.MIMEType, Text: text}}, nil
		case !tools.IsBadInput(err):
			return nil, err
		case protocol.IsModernProtocol(server.RequestProtocolVersion(ctx)):
			return nil, server.NewHandlerError(codedError{err, protocol.INVALID_PARAMS})
		default:
			return nil, server.NewHandlerError(codedError{err, protocol.RESOURCE_NOT_FOUND})
		}
	}
}

type codedError struct {
	error
	code int
}

func (e codedError) JSONRPCError() protocol.JSONRPCError {
	return protocol.JSONRPCError{Error: protocol.JSONRPCErrorDetails{Code: e.code, Message: e.Error()}}
}
