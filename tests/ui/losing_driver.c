// A Vulkan driver that passes every call to $REAL_DRIVER, and loses its device once the file $LOSE_WHEN exists.
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEVICE_LOST = -4 };
typedef void *(*Lookup)(void *, const char *);
static Lookup device_lookup;
static int (*real_submit)(void *, uint32_t, const void *, uint64_t);

static void *real(const char *name) { return dlsym(dlopen(getenv("REAL_DRIVER"), RTLD_NOW), name); }

static int submit(void *queue, uint32_t count, const void *work, uint64_t fence) {
    return access(getenv("LOSE_WHEN"), F_OK) ? real_submit(queue, count, work, fence) : DEVICE_LOST;
}

static void *look_up_in_device(void *device, const char *name) {
    void *found = device_lookup(device, name);
    if (strcmp(name, "vkQueueSubmit")) return found;
    real_submit = found;
    return submit;
}

void *vk_icdGetInstanceProcAddr(void *instance, const char *name) {
    void *found = ((Lookup)real("vk_icdGetInstanceProcAddr"))(instance, name);
    if (!found || strcmp(name, "vkGetDeviceProcAddr")) return found;
    device_lookup = found;
    return look_up_in_device;
}

int vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version) {
    return ((int (*)(uint32_t *))real("vk_icdNegotiateLoaderICDInterfaceVersion"))(version);
}
