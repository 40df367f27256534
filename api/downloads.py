from typing import Any

from fastapi import Response

# A route's options. A response class with this media type would make OpenAPI call the route's errors CSV too.
RETURNS_CSV: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
}


def csv_file(file_name: str, content: bytes) -> Response:
    return Response(
        content, headers={"Content-Disposition": f'attachment; filename="{file_name}"'}, media_type="text/csv"
    )
