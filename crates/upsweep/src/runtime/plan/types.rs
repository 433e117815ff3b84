/// Declares a plan and its builder, with what all of them have. The plan's own file adds `builder`, `build`
/// and `record`.
macro_rules! plan_types {
    ($(#[$about:meta])* $plan:ident<$($name:ident $(= $default:ty)?),*>($kernels:ty), $builder:ident($settings:ty)) => {
        $(#[$about])*
        pub struct $plan<$($name $(= $default)?),*> {
            gpu: $crate::runtime::plan::Handle,
            capacity: usize,
            kernels: $kernels,
            builder: $builder<$($name),*>,
            /// The builder's `build`, whose bounds on the types are not known here.
            build: fn(&$builder<$($name),*>, &$crate::Gpu) -> $crate::Result<Self>,
        }

        #[doc = concat!("The settings of a [`", stringify!($plan), "`].")]
        #[derive(Clone, Debug)]
        #[must_use]
        pub struct $builder<$($name $(= $default)?),*> {
            settings: $settings,
            common: $crate::runtime::plan::Common,
            types: std::marker::PhantomData<($($name,)*)>,
        }

        impl<$($name),*> $builder<$($name),*> {
            fn with(settings: $settings) -> Self {
                Self { settings, common: Default::default(), types: std::marker::PhantomData }
            }

            fn copy(&self) -> Self {
                Self { common: self.common.clone(), ..Self::with(Clone::clone(&self.settings)) }
            }

            /// The most elements that one recording takes. It must be set.
            pub fn capacity(mut self, capacity: usize) -> Self {
                self.common.capacity = Some(capacity);
                self
            }

            /// Names the plan's compute pass, or its debug group in yours. Its errors become
            /// [`Error::InPlan`](crate::Error::InPlan).
            pub fn label(mut self, label: impl Into<String>) -> Self {
                self.common.label = Some(label.into());
                self
            }

            /// Works in memory that other plans share.
            pub fn scratch(mut self, scratch: &$crate::SharedScratch) -> Self {
                self.common.scratch = Some(scratch.clone());
                self
            }

            /// Where a length on the GPU has to be clamped, a recording raises the first element of `word` to what the
            /// length really was. Nothing lowers it, so start it at 0, and read it back when that is convenient.
            pub fn overflow<'a>(mut self, word: impl Into<$crate::Slice<'a, u32>>) -> Self {
                self.common.overflow = Some(upsweep_gpu::OwnedSlice::new(word.into()));
                self
            }

            /// `stages` lists the slices that may hold 16-bit floats, for a capacity. Each of the plan's types has one.
            #[allow(dead_code, reason = "not every plan has any")]
            fn finish<S: IntoIterator<Item = $crate::Result<$crate::runtime::plan::Stage>>>(
                &self,
                gpu: &$crate::Gpu,
                build: fn(&Self, &$crate::Gpu) -> $crate::Result<$plan<$($name),*>>,
                stages: impl Fn(usize) -> S,
                kernels: impl Fn(&dyn upsweep_gpu::plan::Player, usize) -> $crate::Result<$kernels>,
            ) -> $crate::Result<$plan<$($name),*>> {
                let words = [$($crate::types::words::words_of::<$name>()),*].into_iter().max().unwrap_or(1);
                let (mut gpu, capacity, (staging, kernels)) = self.common.build(gpu, 4 * words, &|gpu, capacity| {
                    Ok(($crate::runtime::plan::Staging::new(gpu, stages(capacity))?, kernels(gpu, capacity)?))
                })?;
                gpu.staging = staging;
                Ok($plan { gpu, capacity, kernels, builder: self.copy(), build })
            }

            /// For a plan whose kernels take its slices as they are, and whose capacity counts elements of so many bytes.
            #[allow(dead_code, reason = "not every plan is one")]
            fn finish_as(
                &self,
                gpu: &$crate::Gpu,
                build: fn(&Self, &$crate::Gpu) -> $crate::Result<$plan<$($name),*>>,
                element_bytes: usize,
                kernels: impl Fn(&dyn upsweep_gpu::plan::Player, usize) -> $crate::Result<$kernels>,
            ) -> $crate::Result<$plan<$($name),*>> {
                let (gpu, capacity, kernels) = self.common.build(gpu, element_bytes, &kernels)?;
                Ok($plan { gpu, capacity, kernels, builder: self.copy(), build })
            }
        }

        impl<$($name),*> $plan<$($name),*> {
            /// The most elements that one recording takes.
            pub fn capacity(&self) -> usize {
                self.capacity
            }

            /// Raises the capacity to `capacity`, if it is lower. That allocates new scratch, and compiles nothing. Work
            /// that is already recorded keeps the old scratch, and after an error the plan is as it was.
            pub fn reserve(&mut self, capacity: usize) -> $crate::Result<()> {
                if capacity > self.capacity {
                    let mut builder = self.builder.copy().capacity(capacity);
                    builder.common.first_capacity.get_or_insert(self.capacity);
                    *self = (self.build)(&builder, &self.gpu)?;
                }
                Ok(())
            }

            /// The device memory that the plan holds, with its part of any that is shared.
            pub fn scratch_bytes(&self) -> u64 {
                self.kernels.scratch_bytes() + self.gpu.staging.scratch_bytes()
            }
        }

        impl<$($name),*> std::fmt::Debug for $plan<$($name),*> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let mut fields = f.debug_struct(stringify!($plan));
                fields.field("label", &self.gpu.label()).field("capacity", &self.capacity).finish_non_exhaustive()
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

/// Adds `label` to a builder that has no capacity, and so has a field `label` of its own.
#[doc(hidden)]
#[macro_export]
macro_rules! label_setting {
    () => {
        /// Names the plan's compute pass, or its debug group in yours. The errors of its recordings become
        /// `Error::InPlan`.
        pub fn label(self, label: impl Into<String>) -> Self {
            Self { label: Some(label.into()), ..self }
        }
    };
}
