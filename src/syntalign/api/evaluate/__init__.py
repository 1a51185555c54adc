"""The functions behind `syntalign evaluate`."""
