"""`slm mcp`."""

from slm_mcp import bridge


def run(argv: list[str]) -> None:
    if argv[1:]:  # only help or a mistake, and the relay should not carry a parser in its memory for life
        from slm_mcp.cli.parser import Parser

        Parser("mcp", "Serve MCP on standard input and output.", "claude mcp add slm -- slm mcp").parse_args(
            argv[1:]
        )
    bridge.serve()
