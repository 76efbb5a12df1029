#version 460
#extension GL_EXT_buffer_reference : require

// y = a * x + y, on buffers that are given by their device addresses.

layout(local_size_x = 64) in;

layout(buffer_reference, std430) buffer Floats { float items[]; };

layout(push_constant) uniform Arguments {
    Floats x;
    Floats y;
    float a;
    uint count;
};

void main()
{
    uint i = gl_GlobalInvocationID.x;
    if (i < count)
        y.items[i] += a * x.items[i];
}
