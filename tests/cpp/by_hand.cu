/* For `ci/rapids --all`: thrust's containers and algorithms, and cuDF, take tonnage's allocators.
 * It is only compiled, since the stand-in runs no kernels. */
#include <cudf/column/column_factories.hpp>
#include <cudf/utilities/memory_resource.hpp>
#include <thrust/device_vector.h>
#include <thrust/sort.h>
#include <tonnage/memory_resource.hpp>
#include <tonnage/thrust_allocator.hpp>

std::unique_ptr<cudf::column> column_from(tonnage::memory_resource &resource)
{
    cudf::set_current_device_resource(resource);
    return cudf::make_numeric_column(cudf::data_type{cudf::type_id::INT32}, 3,
                                     cudf::mask_state::UNALLOCATED, cudf::get_default_stream(),
                                     resource);
}

int first_sorted(const tonnage::device &device)
{
    const tonnage::stream legacy = device.lend_stream(nullptr);
    using allocator = tonnage::thrust_allocator<int>;
    thrust::device_vector<int, allocator> values(3, 7, allocator{legacy}), moved(allocator{legacy});
    values.push_back(1);
    moved = std::move(values);
    tonnage::thrust_allocator<char> scratch{legacy};
    thrust::sort(thrust::cuda::par(scratch), moved.begin(), moved.end());
    return moved[0];
}
