"""For the tests of `qcdfr import`."""


def fields(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def qcmdpc_header(r=211, **defines):
    code = {"INDEX": 2, "BLOCK_LENGTH": r, "BLOCK_WEIGHT": 11, "ERROR_WEIGHT": 8}
    defines = code | {"WEAK": 0} | defines | {"ALGO": "CLASSIC"}
    return " ".join(f"-D{name}={value}" for name, value in defines.items()) + "\n"
