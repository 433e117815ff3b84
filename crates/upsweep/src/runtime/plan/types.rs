/// Declares a plan and its builder, with what all of them have. The plan's own file adds `builder`, `build`
/// and `record`.
macro_rules! plan_types {
    ($(#[$about:meta])* $plan:ident<$($name:ident $(= $default:ty)?),*>($kernels:ty), $builder:ident($settings:ty)) => {
        $(#[$about])*
        #[derive(Debug)]
        pub struct $plan<$($name $(= $default)?),*> {
            gpu: $crate::Gpu,
            capacity: usize,
            kernels: $kernels,
            types: std::marker::PhantomData<($($name,)*)>,
        }

        #[doc = concat!("The settings of a [`", stringify!($plan), "`].")]
        #[derive(Clone, Debug)]
        #[must_use]
        pub struct $builder<$($name $(= $default)?),*> {
            #[allow(dead_code, reason = "some plans have none")]
            settings: $settings,
            capacity: Option<usize>,
            types: std::marker::PhantomData<($($name,)*)>,
        }

        impl<$($name),*> $builder<$($name),*> {
            fn with(settings: $settings) -> Self {
                Self { settings, capacity: None, types: std::marker::PhantomData }
            }

            /// The most elements that one recording takes. It must be set.
            pub fn capacity(self, capacity: usize) -> Self {
                Self { capacity: Some(capacity), ..self }
            }

            #[allow(dead_code, reason = "plans that take packed keys do not call it")]
            fn finish(
                &self,
                gpu: &$crate::Gpu,
                kernels: impl FnOnce(usize) -> $crate::Result<$kernels>,
            ) -> $crate::Result<$plan<$($name),*>> {
                $($crate::runtime::plan::check_whole_words::<$name>()?;)*
                self.finish_packed(gpu, kernels)
            }

            /// The same for a plan whose elements need not be whole words.
            fn finish_packed(
                &self,
                gpu: &$crate::Gpu,
                kernels: impl FnOnce(usize) -> $crate::Result<$kernels>,
            ) -> $crate::Result<$plan<$($name),*>> {
                let widest = [$(size_of::<$name>()),*].into_iter().max().unwrap_or(4).next_multiple_of(4);
                let capacity = $crate::runtime::plan::checked_capacity_of(gpu, self.capacity, widest)?;
                Ok($plan { gpu: gpu.clone(), capacity, kernels: kernels(capacity)?, types: std::marker::PhantomData })
            }
        }

        impl<$($name),*> $plan<$($name),*> {
            /// The device memory that the plan holds.
            pub fn scratch_bytes(&self) -> u64 {
                self.kernels.scratch_bytes()
            }
        }
    };
}
pub(crate) use plan_types;

/// Adds the settings of [`crate::SortOptions`] to a builder that has those.
macro_rules! order_settings {
    () => {
        /// See [`SortOptions::descending`](crate::SortOptions::descending).
        pub fn descending(self) -> Self {
            Self { settings: self.settings.descending(), ..self }
        }

        /// See [`SortOptions::bits`](crate::SortOptions::bits).
        pub fn bits(self, bits: std::ops::Range<u32>) -> Self {
            Self { settings: self.settings.bits(bits), ..self }
        }
    };
}
pub(crate) use order_settings;
