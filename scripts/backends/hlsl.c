// hlsl.exe fxc|dxc FILE...
//
// Compiles HLSL with the options that wgpu gives Microsoft's compilers. For each file it prints a line with the
// seconds taken, and leaves any errors in FILE.errors. FXC's code goes to FILE.asm.

#define COBJMACROS
#include <d3dcompiler.h>
#include <stdio.h>

// MinGW has no dxcapi.h. These are the two interfaces needed, as far as the methods used.
typedef struct {
    const void *text;
    SIZE_T size;
    UINT encoding;
} DxcBuffer;

typedef struct {
    struct {
        void *unknown[2];
        ULONG (*Release)(void *);
        HRESULT (*GetStatus)(void *, HRESULT *);
        HRESULT (*GetResult)(void *, ID3DBlob **);
        HRESULT (*GetErrorBuffer)(void *, ID3DBlob **);
    } *methods;
} DxcResult;

typedef struct {
    struct {
        void *unknown[3];
        HRESULT (*Compile)(void *, const DxcBuffer *, LPCWSTR *, UINT, void *, REFIID, DxcResult **);
    } *methods;
} DxcCompiler;

static const GUID COMPILER_CLASS = {0x73e22d93, 0xe6ce, 0x47f3, {0xb5, 0xbf, 0xf0, 0x66, 0x4f, 0x39, 0xc1, 0xb0}};
static const GUID COMPILER = {0x228b4687, 0x5a6a, 0x4730, {0x90, 0x0c, 0x97, 0x02, 0xb2, 0x20, 0x3f, 0x54}};
static const GUID RESULT = {0xcedb484a, 0xd4e9, 0x445a, {0xb9, 0x91, 0xca, 0x21, 0xca, 0x15, 0x7d, 0xc2}};

static void *function_in(const char *library, const char *name) {
    void *function = GetProcAddress(LoadLibraryA(library), name);
    if (!function) {
        fprintf(stderr, "cannot load %s from %s\n", name, library);
        exit(1);
    }
    return function;
}

static void save(const char *path, const char *extension, ID3DBlob *blob) {
    char name[MAX_PATH];
    snprintf(name, sizeof name, "%s.%s", path, extension);
    FILE *file = fopen(name, "wb");
    if (blob) fwrite(ID3D10Blob_GetBufferPointer(blob), 1, ID3D10Blob_GetBufferSize(blob), file);
    fclose(file);
}

static void fxc(const char *path, const char *text, size_t size) {
    pD3DCompile compile = function_in("d3dcompiler_47.dll", "D3DCompile");
    pD3DDisassemble disassemble = function_in("d3dcompiler_47.dll", "D3DDisassemble");
    ID3DBlob *code = NULL, *errors = NULL, *listing = NULL;
    if (FAILED(compile(text, size, path, NULL, NULL, "entry", "cs_5_1", D3DCOMPILE_ENABLE_STRICTNESS, 0, &code, &errors))) {
        save(path, "errors", errors);
        return;
    }
    disassemble(ID3D10Blob_GetBufferPointer(code), ID3D10Blob_GetBufferSize(code), 0, NULL, &listing);
    save(path, "asm", listing);
}

static void dxc(const char *path, const char *text, size_t size) {
    HRESULT (*create)(REFCLSID, REFIID, DxcCompiler **) = function_in("dxcompiler.dll", "DxcCreateInstance");
    LPCWSTR arguments[] = {L"-E", L"entry", L"-T", L"cs_6_0", L"-HV", L"2018", L"-no-warnings", L"-Ges"};
    DxcBuffer source = {text, size, CP_UTF8};
    DxcCompiler *compiler;
    DxcResult *result;
    HRESULT status;
    if (FAILED(create(&COMPILER_CLASS, &COMPILER, &compiler)) ||
        FAILED(compiler->methods->Compile(compiler, &source, arguments, ARRAYSIZE(arguments), NULL, &RESULT, &result))) {
        save(path, "errors", NULL);
        return;
    }
    result->methods->GetStatus(result, &status);
    if (FAILED(status)) {
        ID3DBlob *errors = NULL;
        result->methods->GetErrorBuffer(result, &errors);
        save(path, "errors", errors);
    }
    result->methods->Release(result);
}

// This process's own processor time, which other work on the machine does not lengthen.
static double seconds_used(void) {
    ULARGE_INTEGER created, ended, kernel, user;
    GetProcessTimes(GetCurrentProcess(), (FILETIME *)&created, (FILETIME *)&ended, (FILETIME *)&kernel, (FILETIME *)&user);
    return (kernel.QuadPart + user.QuadPart) * 1e-7;
}

int main(int count, char **arguments) {
    static char text[1 << 24];
    for (int at = 2; at < count; at++) {
        FILE *file = fopen(arguments[at], "rb");
        if (!file) return perror(arguments[at]), 1;
        size_t size = fread(text, 1, sizeof text, file);
        fclose(file);
        double start = seconds_used();
        (strcmp(arguments[1], "fxc") == 0 ? fxc : dxc)(arguments[at], text, size);
        printf("%.2f %s\n", seconds_used() - start, arguments[at]);
        fflush(stdout);
    }
}
