"""The public API definitions in ../shared."""

SHARED_APIS = [
    "assistant/tools.json",
    "bfcl/apis/message_api.json",
    "bfcl/apis/ticket_api.json",
    "bfcl/apis/vehicle_control.json",
    "specs/filesystem.mcp-tools.json",
    "specs/github.mcp-tools.json",
    "specs/meilisearch.openapi.json",
    "specs/netlify.swagger.yaml",
    "specs/petstore.openapi.yaml",
]
