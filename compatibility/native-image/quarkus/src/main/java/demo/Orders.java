package demo;

import jakarta.ws.rs.GET;
import jakarta.ws.rs.POST;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Context;
import jakarta.ws.rs.core.UriInfo;
import java.time.LocalDate;
import java.util.List;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import org.eclipse.microprofile.rest.client.RestClientBuilder;
import org.eclipse.microprofile.rest.client.inject.RegisterRestClient;

/** Takes JSON, and is its own client. */
@Path("/orders")
public class Orders {
    public record Order(String item, List<Integer> amounts, LocalDate day) {}

    public record Receipt(String shop, String item, int total, LocalDate due) {}

    @Path("/orders")
    @RegisterRestClient
    public interface Client extends AutoCloseable {
        @POST
        Receipt place(Order order);
    }

    @ConfigProperty(name = "shop.name")
    String shop;

    @POST
    public Receipt place(Order order) {
        int total = order.amounts().stream().mapToInt(it -> it).sum();
        return new Receipt(shop, order.item(), total, order.day().plusDays(30));
    }

    @GET
    @Path("/sample")
    public Receipt sample(@Context UriInfo own) throws Exception {
        try (var client = RestClientBuilder.newBuilder().baseUri(own.getBaseUri()).build(Client.class)) {
            return client.place(new Order("tea", List.of(2, 3), LocalDate.of(2026, 1, 15)));
        }
    }
}
