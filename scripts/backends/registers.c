// registers FILE.spv...
//
// Has the first Vulkan device's compiler build each kernel, and prints its statistics as lines of
// FILE, a name and a value, with tabs between. It runs nothing, so a driver with no hardware behind it will do.

#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define CHECK(call) if ((call) < 0) fprintf(stderr, "failed: %s\n", #call), exit(1)

// No kernel has more storage buffers, or more bytes of immediates.
enum { BINDINGS = 16, IMMEDIATE_BYTES = 128 };

static VkDevice open_device(void) {
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo instance_info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    VkInstance instance;
    CHECK(vkCreateInstance(&instance_info, NULL, &instance));
    uint32_t count = 1;
    VkPhysicalDevice adapter;
    CHECK(vkEnumeratePhysicalDevices(instance, &count, &adapter));

    // wgpu turns robust access on, and leaves the bounds of buffers to it.
    VkPhysicalDeviceFeatures features = {.robustBufferAccess = VK_TRUE};
    VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR, .pipelineExecutableInfo = VK_TRUE};
    VkDeviceQueueCreateInfo queue = {
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo device_info = {
        VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &statistics, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
        .enabledExtensionCount = 1, .ppEnabledExtensionNames = &(const char *){"VK_KHR_pipeline_executable_properties"},
        .pEnabledFeatures = &features};
    VkDevice device;
    CHECK(vkCreateDevice(adapter, &device_info, NULL, &device));
    return device;
}

static VkPipelineLayout layout_of_all(VkDevice device) {
    VkDescriptorSetLayoutBinding bindings[BINDINGS];
    for (int slot = 0; slot < BINDINGS; slot++) {
        bindings[slot] = (VkDescriptorSetLayoutBinding){slot, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    }
    VkDescriptorSetLayoutCreateInfo set_info = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = BINDINGS, .pBindings = bindings};
    VkDescriptorSetLayout set;
    CHECK(vkCreateDescriptorSetLayout(device, &set_info, NULL, &set));
    VkPipelineLayoutCreateInfo layout_info = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1, .pSetLayouts = &set, .pushConstantRangeCount = 1,
        .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, IMMEDIATE_BYTES}};
    VkPipelineLayout layout;
    CHECK(vkCreatePipelineLayout(device, &layout_info, NULL, &layout));
    return layout;
}

static VkPipeline compile(VkDevice device, VkPipelineLayout layout, const char *path) {
    static uint32_t code[1 << 20];
    FILE *file = fopen(path, "rb");
    if (!file) perror(path), exit(1);
    VkShaderModuleCreateInfo module_info = {
        VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = fread(code, 1, sizeof code, file), .pCode = code};
    fclose(file);
    VkShaderModule module;
    CHECK(vkCreateShaderModule(device, &module_info, NULL, &module));
    // wgpu lets the compiler choose the subgroup size, and so does this.
    VkComputePipelineCreateInfo pipeline_info = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .flags = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .flags = VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module, .pName = "entry"},
        .layout = layout};
    VkPipeline pipeline;
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &pipeline_info, NULL, &pipeline));
    return pipeline;
}

int main(int count, char **paths) {
    VkDevice device = open_device();
    VkPipelineLayout layout = layout_of_all(device);
    PFN_vkGetPipelineExecutableStatisticsKHR get_statistics =
        (PFN_vkGetPipelineExecutableStatisticsKHR)vkGetDeviceProcAddr(device, "vkGetPipelineExecutableStatisticsKHR");
    for (int at = 1; at < count; at++) {
        VkPipelineExecutableInfoKHR executable = {
            VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, .pipeline = compile(device, layout, paths[at])};
        VkPipelineExecutableStatisticKHR found[64];
        uint32_t found_count = 64;
        for (uint32_t index = 0; index < found_count; index++) {
            found[index] = (VkPipelineExecutableStatisticKHR){VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR};
        }
        CHECK(get_statistics(device, &executable, &found_count, found));
        for (uint32_t index = 0; index < found_count; index++) {
            printf("%s\t%s\t%lu\n", paths[at], found[index].name, found[index].value.u64);
        }
    }
}
