// Preloaded, this shows Mesa's Intel driver a GPU that is not there, which is enough for it to compile kernels.
//
// The device's node is /dev/zero, since the driver maps its buffers through it. INTEL_DEVICE_ID says which GPU it is.

#include <errno.h>
#include <i915_drm.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <xf86drm.h>

static char *nodes[DRM_NODE_MAX] = {"/dev/zero", "/dev/zero", "/dev/zero"};
static drmPciBusInfo bus;
static drmPciDeviceInfo identity = {.vendor_id = 0x8086};
static drmDevice device = {nodes, 1 << DRM_NODE_RENDER, DRM_BUS_PCI, .businfo.pci = &bus, .deviceinfo.pci = &identity};
static drmVersion version = {.name_len = 4, .name = "i915"};

int drmGetDevice2(int node, uint32_t flags, drmDevicePtr *found) {
    identity.device_id = strtol(getenv("INTEL_DEVICE_ID"), NULL, 16);
    *found = &device;
    return 0;
}

int drmGetDevices2(uint32_t flags, drmDevicePtr *found, int most) {
    if (found) drmGetDevice2(0, flags, found);
    return 1;
}

drmVersionPtr drmGetVersion(int node) { return &version; }
void drmFreeVersion(drmVersionPtr version) {}
void drmFreeDevice(drmDevicePtr *device) {}
void drmFreeDevices(drmDevicePtr *devices, int count) {}

// The only query that the driver cannot do without: one slice of six subslices, each with 16 execution units.
static void answer(struct drm_i915_query_item *query) {
    struct drm_i915_query_topology_info topology = {
        .max_slices = 1, .max_subslices = 6, .max_eus_per_subslice = 16,
        .subslice_offset = 1, .subslice_stride = 1, .eu_offset = 2, .eu_stride = 2};
    unsigned char masks[2 + 6 * 2] = {0x01, 0x3f};
    memset(masks + 2, 0xff, 6 * 2);
    query->length = query->query_id == DRM_I915_QUERY_TOPOLOGY_INFO ? sizeof topology + sizeof masks : -EINVAL;
    if (query->length > 0 && query->data_ptr) {
        memcpy((void *)query->data_ptr, &topology, sizeof topology);
        memcpy((char *)query->data_ptr + sizeof topology, masks, sizeof masks);
    }
}

// Every request succeeds, the kernel driver has every feature, and what is created gets a new handle.
int ioctl(int node, unsigned long request, void *argument) {
    static uint32_t handles;
    if (_IOC_TYPE(request) != DRM_IOCTL_BASE) return syscall(SYS_ioctl, node, request, argument);
    switch ((uint32_t)request) {
    case DRM_IOCTL_I915_GETPARAM: *((drm_i915_getparam_t *)argument)->value = 4; break;
    case DRM_IOCTL_GET_CAP: ((struct drm_get_cap *)argument)->value = 1; break;
    case DRM_IOCTL_SYNCOBJ_CREATE: ((struct drm_syncobj_create *)argument)->handle = ++handles; break;
    case DRM_IOCTL_I915_GEM_CREATE:
    case DRM_IOCTL_I915_GEM_CREATE_EXT: ((struct drm_i915_gem_create *)argument)->handle = ++handles; break;
    case DRM_IOCTL_I915_QUERY: answer((void *)((struct drm_i915_query *)argument)->items_ptr); break;
    case DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM: ((struct drm_i915_gem_context_param *)argument)->value = 1ull << 48; break;
    }
    return 0;
}
