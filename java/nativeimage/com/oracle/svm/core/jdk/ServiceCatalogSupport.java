package com.oracle.svm.core.jdk;

import goblet.nativeimage.ModuleProviders;
import java.util.Set;

/** One of GraalVM's internals, which a feature in each Quarkus program calls by reflection. */
public final class ServiceCatalogSupport {
    private static final ServiceCatalogSupport INSTANCE = new ServiceCatalogSupport();

    private ServiceCatalogSupport() {}

    public static ServiceCatalogSupport singleton() {
        return INSTANCE;
    }

    /** Hides these providers of a service, which modules declare, from {@code ServiceLoader}. */
    public void removeServicesFromServicesCatalog(String service, Set<String> providers) {
        ModuleProviders.remove(service::equals, providers);
    }
}
