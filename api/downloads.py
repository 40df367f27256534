from fastapi import Response


class CsvFile(Response):
    """A route names it as its `response_class` too, for the OpenAPI document."""

    media_type = "text/csv"

    @classmethod
    def named(cls, file_name: str, content: bytes) -> "CsvFile":
        return cls(content, headers={"Content-Disposition": f'attachment; filename="{file_name}"'})
