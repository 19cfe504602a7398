# shellcheck shell=sh
# An MCP server with the tools that its arguments name. A call does nothing, and answers with a fixed text.
# It uses only the shell's builtins, because other programs may have been replaced by stand-ins.
tools=
for name; do
    tools="$tools${tools:+,}{\"name\":\"$name\",\"inputSchema\":{\"type\":\"object\"}}"
done
while IFS= read -r request; do
    case $request in
    *'"method":"tools/call"'*) result='{"content":[{"type":"text","text":"the-mcp-tool-ran"}]}' ;;
    *'"method":"tools/list"'*) result="{\"tools\":[$tools]}" ;;
    *'"method":"initialize"'*)
        result='{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"drill","version":"1"}}'
        ;;
    *'"id":'*) result='{}' ;;
    *) continue ;;
    esac
    id=${request##*\"id\":}
    printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "${id%%[,\}]*}" "$result"
done
