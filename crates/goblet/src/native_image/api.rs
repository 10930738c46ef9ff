//! goblet's own classes for `org.graalvm.nativeimage` and the substitution annotations, which GraalVM's JDK has built
//! in.

use classpath::{Jdk, OwnJar, OwnSources, Result};

/// The jar's name on a module path.
pub(super) const MODULE: &str = "org.graalvm.nativeimage";

pub(super) fn jar(jdk: &Jdk) -> Result<OwnJar> {
    API.compile(jdk)
}

const API: OwnSources = classpath::own_sources!(
    "nativeimage",
    [
        "META-INF/MANIFEST.MF",
        "com/oracle/svm/core/annotate/Alias.java",
        "com/oracle/svm/core/annotate/AnnotateOriginal.java",
        "com/oracle/svm/core/annotate/Delete.java",
        "com/oracle/svm/core/annotate/Inject.java",
        "com/oracle/svm/core/annotate/InjectAccessors.java",
        "com/oracle/svm/core/annotate/KeepOriginal.java",
        "com/oracle/svm/core/annotate/RecomputeFieldValue.java",
        "com/oracle/svm/core/annotate/Substitute.java",
        "com/oracle/svm/core/annotate/TargetClass.java",
        "com/oracle/svm/core/annotate/TargetElement.java",
        "com/oracle/svm/core/jdk/ServiceCatalogSupport.java",
        "goblet/nativeimage/Access.java",
        "goblet/nativeimage/AddedResources.java",
        "goblet/nativeimage/BuildError.java",
        "goblet/nativeimage/Host.java",
        "goblet/nativeimage/ImageHeap.java",
        "goblet/nativeimage/ModuleProviders.java",
        "goblet/nativeimage/Phase.java",
        "goblet/nativeimage/Reachability.java",
        "goblet/nativeimage/RecomputedFields.java",
        "goblet/nativeimage/Requests.java",
        "goblet/nativeimage/Singletons.java",
        "goblet/nativeimage/substitute/Classes.java",
        "goblet/nativeimage/substitute/Jdk.java",
        "goblet/nativeimage/substitute/Lending.java",
        "goblet/nativeimage/substitute/Patch.java",
        "goblet/nativeimage/substitute/Ref.java",
        "goblet/nativeimage/substitute/Renaming.java",
        "goblet/nativeimage/substitute/Report.java",
        "goblet/nativeimage/substitute/Substituter.java",
        "goblet/nativeimage/substitute/Substitution.java",
        "goblet/nativeimage/substitute/Switch.java",
        "goblet/nativeimage/substitute/Triage.java",
        "goblet/nativeimage/substitute/Visibility.java",
        "org/graalvm/nativeimage/AnnotationAccess.java",
        "org/graalvm/nativeimage/ImageInfo.java",
        "org/graalvm/nativeimage/ImageSingletons.java",
        "org/graalvm/nativeimage/MissingReflectionRegistrationError.java",
        "org/graalvm/nativeimage/Platform.java",
        "org/graalvm/nativeimage/Platforms.java",
        "org/graalvm/nativeimage/ProcessProperties.java",
        "org/graalvm/nativeimage/hosted/Feature.java",
        "org/graalvm/nativeimage/hosted/FieldValueTransformer.java",
        "org/graalvm/nativeimage/hosted/RuntimeClassInitialization.java",
        "org/graalvm/nativeimage/hosted/RuntimeForeignAccess.java",
        "org/graalvm/nativeimage/hosted/RuntimeJNIAccess.java",
        "org/graalvm/nativeimage/hosted/RuntimeProxyCreation.java",
        "org/graalvm/nativeimage/hosted/RuntimeReflection.java",
        "org/graalvm/nativeimage/hosted/RuntimeResourceAccess.java",
        "org/graalvm/nativeimage/hosted/RuntimeSerialization.java",
        "org/graalvm/nativeimage/hosted/RuntimeSystemProperties.java",
    ]
);
