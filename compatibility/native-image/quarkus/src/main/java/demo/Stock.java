package demo;

import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.Readiness;

@Readiness
public class Stock implements HealthCheck {
    @Override
    public HealthCheckResponse call() {
        return HealthCheckResponse.up("stock");
    }
}
